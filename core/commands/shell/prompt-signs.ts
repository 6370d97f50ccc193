import { basename } from "node:path";
import { shellFamilyOf } from "../../plugin/local/shells.js";
import { isRemoteShell } from "../../sessions/environment/default-shell.js";
import type { InputState } from "../../terminal/emulator/emulator.js";

/** Programs that stand for a terminal elsewhere, so that their name says nothing of what reads it. */
const RELAYS = /^(ssh|mosh-client|sudo|su|doas|script|podman|docker|kubectl|nsenter)$/;
const TAKES_VALUE = /^(--rcfile|--init-file|--init-command|[-+][oO]|-C)$/;

/** A wrapped line can fill the screen, and the pattern takes quadratic time. */
const LONGEST_PROMPT = 1000;
const SHELL_PROMPT = /(?:[$#%❯➜»λ✗]|[~/][^\s>]*(?: \S+)*>) ?$|^➜ .* $/u;
const SHELL_PROMPT_WITH_TEXT = /^[^$#%❯]*[$#%❯] /u;
const OTHER_PROMPT = /^(?:>>>|\.\.\.|[\w ]*>|\w+[=-][#>]|\(\w+\))(?: |$)|\d% ?$/;
const QUESTION = /\?\s*$|[[(]y(es)?\/no?[\])]\W*$|\w: $/i;

export type Reader = "shell" | "program" | "unknown";

/** What a program is, by its arguments. A shell that was given a script or `-c` is a program like any other. */
export function readerOf(command: readonly string[]): Reader {
  if (isRemoteShell(command)) return "shell";
  const [program = "", ...args] = command;
  const name = basename(program);
  if (name === "busybox") return readerOf(args);
  if (name === "env") return readerOf(args.slice(args.findIndex((arg) => !/^-|=/.test(arg))));
  if (RELAYS.test(name)) return "unknown";
  const isOption = (arg: string, at: number): boolean =>
    TAKES_VALUE.test(args[at - 1] ?? "") ||
    (/^[-+]/.test(arg) && !/^(-[abd-zA-Z]*c[a-zA-Z]*|--command.*)$/.test(arg));
  const family = shellFamilyOf(name);
  // Exec has no dialect for csh.
  return family && family !== "csh" && args.every(isOption) ? "shell" : "program";
}

/** All that can be known, without typing anything, of what would read a session's input. */
export interface PromptSigns {
  /** By the terminal's foreground job, where the backend knows it. */
  readonly foreground: Reader;
  /** By the session's own command. */
  readonly started: Reader;
  readonly screen: InputState;
  /** Exec's functions have been installed, and have announced a prompt since the last line was entered. */
  readonly hook: "announced" | "silent" | "none";
  /** The foreground is the very shell that has exec's functions, so it would have announced a prompt. */
  readonly isHookedShell: boolean;
  /** How its last prompt ended. */
  readonly promptEnd: string;
  readonly hasEnteredLines: boolean;
  readonly hasUnfinishedLine: boolean;
}

/** Whether a shell is waiting for a command. In doubt it is not: typing into somebody's program does harm. */
export function isAtPrompt(signs: PromptSigns): boolean {
  const { foreground, started, screen, hook, promptEnd, hasUnfinishedLine } = signs;
  if (foreground === "program" || screen.alternateScreen) return false;
  const { line, column, bracketedPaste } = screen;
  const isShell = foreground === "shell";
  const isUsual = promptEnd !== "" && line.trimEnd().endsWith(promptEnd);
  const asks = QUESTION.test(line) && !isUsual && !hasUnfinishedLine;
  // An rc file's `read` has no line editor.
  if (!signs.hasEnteredLines && hook === "none" && (isShell || started === "shell"))
    return bracketedPaste || !asks;
  if (asks) return false;
  if (isShell && hook === "announced") return true;
  if (OTHER_PROMPT.test(line)) return false;
  if (hook === "announced") return column > 0 || bracketedPaste;
  if (
    SHELL_PROMPT.test(line.slice(-LONGEST_PROMPT)) ||
    (isShell && isUsual) ||
    (hasUnfinishedLine && SHELL_PROMPT_WITH_TEXT.test(line))
  )
    return true;
  return isShell && !signs.isHookedShell && (bracketedPaste || (hook === "none" && column > 0));
}
