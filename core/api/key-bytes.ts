const ESC = "\x1b";
const [SHIFT, ALT, CONTROL] = [1, 2, 4];
const MODIFIERS: Record<string, number> = {
  s: SHIFT,
  shift: SHIFT,
  m: ALT,
  alt: ALT,
  c: CONTROL,
  ctrl: CONTROL,
};

const PLAIN = { Enter: "\r", Tab: "\t", Space: " ", Escape: ESC, Backspace: "\x7f" };
const CURSOR = { Up: "A", Down: "B", Right: "C", Left: "D", Home: "H", End: "F" };
const FIRST_FUNCTIONS = { F1: "P", F2: "Q", F3: "R", F4: "S" };
// biome-ignore format: a table
const NUMBERED = {
  Insert: 2, Delete: 3, PageUp: 5, PageDown: 6,
  F5: 15, F6: 17, F7: 18, F8: 19, F9: 20, F10: 21, F11: 23, F12: 24,
};
// biome-ignore format: a table
const ALIASES = {
  Return: "Enter", Esc: "Escape", BSpace: "Backspace", BTab: "S-Tab", Del: "Delete", DC: "Delete", IC: "Insert",
  PgUp: "PageUp", PPage: "PageUp", PgDn: "PageDown", NPage: "PageDown",
};
export const KEY_NAMES = [PLAIN, CURSOR, FIRST_FUNCTIONS, NUMBERED].flatMap(Object.keys);

function lookUp<T>(table: Record<string, T>, name: string): T | undefined {
  return Object.entries(table).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}

function withControl(char: string): string | undefined {
  if (/^[@-_a-z]$/.test(char)) return String.fromCharCode(char.charCodeAt(0) & 0x1f);
  return { " ": "\0", "?": "\x7f", "/": "\x1f", "\x7f": "\b" }[char];
}

function encode(name: string, modifiers: number, applicationCursor: boolean): string | undefined {
  const [, prefix = "", rest = ""] = /^(\w+)[-+](.+)$/su.exec(name) ?? [];
  const modifier = lookUp(MODIFIERS, prefix);
  if (modifier) return encode(rest, modifiers | modifier, applicationCursor);
  const alias = lookUp(ALIASES, name);
  if (alias) return encode(alias, modifiers, applicationCursor);

  const number = lookUp(NUMBERED, name);
  if (number) return `${ESC}[${number}${modifiers ? `;${modifiers + 1}` : ""}~`;
  const cursor = lookUp(CURSOR, name);
  const letter = cursor ?? lookUp(FIRST_FUNCTIONS, name);
  if (letter && modifiers) return `${ESC}[1;${modifiers + 1}${letter}`;
  if (letter) return `${ESC}${cursor && !applicationCursor ? "[" : "O"}${letter}`;

  let char = lookUp(PLAIN, name) ?? ([...name].length === 1 ? name : undefined);
  if (char && modifiers & SHIFT) char = char === "\t" ? `${ESC}[Z` : char.toUpperCase();
  if (char && modifiers & CONTROL) char = withControl(char);
  return char && modifiers & ALT ? ESC + char : char;
}

/** The bytes that xterm sends for a key such as `Enter`, `C-c`, `M-Left` or `q`. Undefined for a name that is no key. */
export function bytesOfKey(name: string, applicationCursor = false): string | undefined {
  return name.length <= 32 ? encode(name, 0, applicationCursor) : undefined;
}
