import type { Variables } from "./layers.js";

/** A line of an env file that cannot be read for certain. Its message never has a value in it. */
export class EnvFileFault extends Error {
  constructor(
    readonly line: number,
    message: string,
    readonly hint: string,
  ) {
    super(message);
  }
}

const SKIPPED = /(?:[^\S\n]*(?:#[^\n]*)?\n)*/y;
const ASSIGNMENT = /[^\S\n]*(export[ \t]+)?([A-Za-z_][\w.-]*)[^\S\n]*(=?)([^\S\n]*)/y;
const QUOTED: Readonly<Record<string, RegExp>> = { "'": /'([^']*)'/y, '"': /"((?:[^"\\]|\\[\s\S])*)"/y };
const LINE_END = /[^\S\n]*(?:#[^\n]*)?\n/y;
const REST = /([^\n]*)\n/y;
const ESCAPES: Readonly<Record<string, string>> = {
  n: "\n",
  r: "\r",
  t: "\t",
  "\n": "",
  '"': '"',
  "\\": "\\",
  $: "$",
  "`": "`",
};
const SPECIAL = /\\([\s\S])|\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)|\$[({$]|`/g;
const AS_IT_IS = "To keep it as it is, put it in 'single quotes'.";

type Refuse = (fault: string, hint: string) => never;

/** Fills in variables, and in double quotes also escapes. */
function expand(
  text: string,
  isQuoted: boolean,
  known: (name: string) => string | undefined,
  refuse: Refuse,
): string {
  if (isQuoted && /^[A-Za-z]:\\(?!\\)/.test(text) && /\\[nrt\\]/.test(text))
    refuse(
      "looks like a Windows path, in which double quotes would make \\n or \\t a control character",
      AS_IT_IS,
    );
  return text.replace(SPECIAL, (whole, escaped?: string, braced?: string, bare?: string) => {
    if (escaped !== undefined) return (isQuoted || escaped === "$" ? ESCAPES[escaped] : undefined) ?? whole;
    const name = braced ?? bare;
    if (name === undefined)
      return refuse(
        "has shell syntax that agentd does not run: a backtick, $(, $$, or ${ with more than a name",
        AS_IT_IS,
      );
    return (
      known(name) ??
      refuse("has a $ before a name that no variable has", `Set that variable first. ${AS_IT_IS}`)
    );
  });
}

function unquoted(rest: string, followsSpace: boolean, isExported: boolean, refuse: Refuse): string {
  const value = (followsSpace && rest.startsWith("#") ? "" : rest.replace(/\s#.*/s, "")).trim();
  if (/^[‘’“”„]/.test(value)) refuse("begins with a typographic quote", `Use plain quotes. ${AS_IT_IS}`);
  if (/(^|[^\\])\\$/.test(value) && !/^[A-Za-z]:\\/.test(value))
    refuse("ends in a backslash, which may or may not join the next line", "Put the whole value in quotes.");
  if (/^~(\/|$)|:~\//.test(value))
    refuse("has a ~, which may or may not mean the home folder", `Write $HOME. ${AS_IT_IS}`);
  if (/^\$['"]|\$\{?\w+\}?[:/]?["']/.test(value) || (isExported && /["']|\\ |;$/.test(value)))
    refuse(
      "has quotes, a backslash or a semicolon that a shell would drop",
      "Put the whole value in quotes.",
    );
  if (isExported && /\s[A-Za-z_]\w*=/.test(value))
    refuse("may be one variable or several", "Give each its own line, or put the value in quotes.");
  return value;
}

/**
 * Reads an env file's text. Where shells and dotenv libraries would disagree on a line, it throws rather than guess.
 * `$NAME` and `${NAME}` mean a variable from earlier in the file, or else from `outer`.
 */
export function parseEnvFile(given: string, outer: Variables): Variables {
  const text = `${given.replace(/\r\n?/g, "\n")}\n`;
  const found = new Map<string, string>();
  const known = (name: string): string | undefined =>
    found.get(name) ?? (Object.hasOwn(outer, name) ? outer[name] : undefined);
  const lineAt = (index: number): number => text.slice(0, index).split("\n").length;
  let at = 0;
  function take(pattern: RegExp): string[] | undefined {
    pattern.lastIndex = at;
    const match = pattern.exec(text) ?? undefined;
    if (match) at = pattern.lastIndex;
    return match;
  }
  if (text.includes("\0"))
    throw new EnvFileFault(lineAt(text.indexOf("\0")), "it has a NUL character", "Save the file as UTF-8.");

  for (take(SKIPPED); at < text.length; take(SKIPPED)) {
    const start = at;
    const [, exported, name = "", equals, space] = take(ASSIGNMENT) ?? [];
    if (!equals) {
      if (exported && found.has(name) && take(LINE_END)) continue;
      throw new EnvFileFault(
        lineAt(start),
        "it is not NAME=value",
        "Put a value of several lines in quotes, and begin a comment with #.",
      );
    }
    const refuse: Refuse = (fault, hint) => {
      throw new EnvFileFault(lineAt(start), `the value of ${name} ${fault}`, hint);
    };
    const quote = text.charAt(at);
    const pattern = QUOTED[quote];
    if (!pattern) {
      found.set(
        name,
        expand(
          unquoted(take(REST)?.[1] ?? "", Boolean(space), Boolean(exported), refuse),
          false,
          known,
          refuse,
        ),
      );
      continue;
    }
    const [, value = ""] = take(pattern) ?? refuse("has no closing quote", "Add it.");
    if (!take(LINE_END))
      refuse(
        `goes on after its closing quote, on line ${lineAt(at)}`,
        "Check that the quote is closed, and put the value in the kind of quotes that it has none of.",
      );
    found.set(name, quote === "'" ? value : expand(value, true, known, refuse));
  }
  return Object.fromEntries(found);
}
