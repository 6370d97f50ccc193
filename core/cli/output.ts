import { isAgentdError } from "../api/errors.js";
import type { RiskLevel } from "../api/risk.js";
import { quoted } from "../api/shell-quoting.js";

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

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** A remark for the person, kept out of the output that a script reads. */
export function note(text: string): void {
  process.stderr.write(`${paint("dim", `agentd: ${printable(text)}`, process.stderr)}\n`);
}

export function printError(error: unknown): void {
  const text = isAgentdError(error)
    ? [error.message, ...(error.hint ? [`  ${error.hint}`] : [])].join("\n")
    : String(Object(error).code ? error : (Object(error).stack ?? error));
  process.stderr.write(
    `${paint("red", "agentd:", process.stderr)} ${text.split("\n").map(printable).join("\n")}\n`,
  );
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** A length of time in its largest whole unit, such as `3m`. */
export function roughly(ms: number): string {
  const seconds = Math.max(0, ms / 1000);
  const [unit, size] = UNITS.find(([, least]) => seconds >= least) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${unit}`;
}
