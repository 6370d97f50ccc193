/** Whether `text` fits a pattern in which `*` and `?` are the only special characters. */
export function fits(text: string, pattern: string): boolean {
  const [first, ...rest] = pattern
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replaceAll("?", ".")
    .split("*");
  const last = rest.pop();
  // A part between stars stays where it first fits, as trying every other place could take exponential time.
  const middle = rest.map((part, at) => `(?=(.*?${part}))\\${at + 1}`).join("");
  return new RegExp(`^${first}${middle}${last === undefined ? "" : `.*${last}`}$`, "s").test(text);
}

/** OpenSSH's pattern list: one pattern must fit, and none that starts with `!`. */
export function fitsList(text: string, patterns: readonly string[]): boolean {
  const fitting = patterns.filter((pattern) => fits(text, pattern.replace(/^!/, "")));
  return fitting.length > 0 && !fitting.some((pattern) => pattern.startsWith("!"));
}
