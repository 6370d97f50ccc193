import { isAgentdError } from "../api/errors.js";
import type { RiskLevel } from "../api/risk.js";
import { quoted } from "../api/shell-quoting.js";
import type { SessionInfo } from "../client/index.js";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export type Style = keyof typeof STYLES;

export const RISK_STYLES: Readonly<Record<RiskLevel, Style>> = {
  safe: "green",
  moderate: "dim",
  high: "yellow",
  dangerous: "red",
};

// biome-ignore format: a table
const UNITS = [["d", 86_400], ["h", 3600], ["m", 60]] as const;

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  const hasColour = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return hasColour && text ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
}

/** Most text is visible ASCII, and is spared the patterns of Unicode classes, which are slow to compile. */
export const isPlain = (text: string): boolean => !/[^ -~]/.test(text);

/** Text from a session or a plugin, made unable to move the cursor, send the terminal a command, or reorder itself. */
export function printable(text: string): string {
  if (isPlain(text)) return text;
  return text.replace(/\p{Cc}|\p{Bidi_Control}/gu, (char) => {
    const code = char.charCodeAt(0).toString(16).padStart(2, "0");
    return { "\n": "\\n", "\r": "\\r" }[char] ?? (code.length > 2 ? `\\u{${code}}` : `\\x${code}`);
  });
}

/** A word as a person would type it into a shell. */
export function shellWord(word: string): string {
  return printable(quoted(word));
}

/** How to name a session in a command that the user is told to run. */
export function referTo({ id, name }: SessionInfo): string {
  return name !== null && shellWord(name) === name && !name.startsWith("-") ? name : id;
}

/** Foreign text of several lines, which keeps its line ends and tabs. */
export function printableLines(text: string): string {
  return text.replace(/[^\n\t]+/g, printable);
}

let hasStatus = false;

/** Writes a line that the next output replaces. It does not wrap, or only its last row could be erased. */
export function showStatus(text: string): void {
  hasStatus = true;
  process.stderr.write(
    `\r\x1b[K\x1b[?7l${paint("dim", `agentd: ${printable(text)}`, process.stderr)}\x1b[?7h`,
  );
}

export function clearStatus(): void {
  if (hasStatus) process.stderr.write("\r\x1b[K");
  hasStatus = false;
}

export function print(text: string, stream: NodeJS.WriteStream = process.stdout): void {
  clearStatus();
  stream.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** A remark for the person, kept out of the output that a script reads. */
export function note(text: string, style: Style = "dim"): void {
  print(paint(style, `agentd: ${printable(text)}`, process.stderr), process.stderr);
}

const warnings: string[] = [];

/** The warnings that this command has given, for one that goes on to take the screen. */
export const warningsGiven = (): readonly string[] => [...warnings];

/** A remark that the person should act on. */
export function warn(text: string): void {
  warnings.push(text);
  note(`warning: ${text}`, "yellow");
}

export function printError(error: unknown): void {
  const text = isAgentdError(error)
    ? [error.message, ...(error.hint ? [`  ${error.hint}`] : [])].join("\n")
    : String(Object(error).code ? error : (Object(error).stack ?? error));
  print(`${paint("red", "agentd:", process.stderr)} ${printableLines(text)}`, process.stderr);
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** A length of time in its largest whole unit, such as `3m`. */
export function roughly(ms: number, round: (count: number) => number = Math.floor): string {
  const seconds = Math.max(0, ms / 1000);
  const [unit, size] = UNITS.find(([, least]) => seconds >= least) ?? ["s", 1];
  return `${round(seconds / size)}${unit}`;
}
