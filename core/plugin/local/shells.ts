import { basename } from "node:path";

/** Shells that read the same language. */
export type ShellFamily = "bash" | "zsh" | "fish" | "sh" | "csh";

// biome-ignore format: a table
const FAMILIES = new Map<string, ShellFamily>([
  ["bash", "bash"], ["zsh", "zsh"], ["fish", "fish"],
  ["sh", "sh"], ["dash", "sh"], ["ash", "sh"], ["ksh", "sh"], ["mksh", "sh"],
  ["csh", "csh"], ["tcsh", "csh"],
]);

/** What kind of shell a program is by its name, if any. A login shell's name begins with a dash. */
export function shellFamilyOf(program: string): ShellFamily | undefined {
  return FAMILIES.get(basename(program).replace(/^-/, ""));
}
