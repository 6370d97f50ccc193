import type { Terminal } from "@xterm/xterm";

const MOST_PROMPTS = 8;
/** What ends like a question is no shell's prompt, and its answer may be a secret. */
const QUESTION = /[:?\]]\s*$/;
const RIGHT_PROMPT = / {3,}\S(?: {0,2}\S)* ?$/;

/** A row's text, without a prompt at its right edge, as zsh and fish can have. */
function textOf({ buffer, cols }: Terminal, row: number): string {
  const text = buffer.active.getLine(row)?.translateToString(true, 0, cols) ?? "";
  return text.length >= cols - 1 ? text.replace(RIGHT_PROMPT, "") : text;
}

/** Whether a line goes on below this row. zsh and fish wrap by themselves, so the terminal does not know of it. */
function goesOn(terminal: Terminal, row: number): boolean {
  return terminal.buffer.active.getLine(row + 1)?.isWrapped || textOf(terminal, row).length >= terminal.cols;
}

/** The part of a line that is in the rows above this one. */
function above(terminal: Terminal, row: number): string {
  let text = "";
  for (let at = row - 1; at >= 0 && goesOn(terminal, at); at--) text = textOf(terminal, at) + text;
  return text;
}

/**
 * Reports the lines that a person enters at a prompt, and gives the function that is to hear their keys.
 * Lines are read from the screen, and never from the keys: so completions are in them, and a password is not.
 */
export function followEnteredLines(
  terminal: Terminal,
  onLine: (line: string) => void,
): (typed: string) => void {
  let prompts: string[] = [];
  let isFresh = true;
  let isEntered = false;

  terminal.onLineFeed(() => {
    const buffer = terminal.buffer.active;
    const row = buffer.baseY + buffer.cursorY - 1;
    if (!isEntered || buffer.type !== "normal" || textOf(terminal, row).length >= terminal.cols) return;
    isEntered = false;
    const line = above(terminal, row) + textOf(terminal, row);
    const prompt = prompts.find((known) => line.startsWith(known));
    const command = prompt === undefined ? "" : line.slice(prompt.length).trimEnd();
    // As in a shell, a space in front keeps it out.
    if (/^\S/.test(command)) onLine(command);
  });

  return (typed) => {
    const buffer = terminal.buffer.active;
    if (isFresh && buffer.type === "normal") {
      const row = buffer.baseY + buffer.cursorY;
      const before =
        above(terminal, row) + (buffer.getLine(row)?.translateToString(false, 0, buffer.cursorX) ?? "");
      // Typed ahead, or after a reload, the line may already have some of a command.
      const isPrompt = /\S $/.test(before) && !QUESTION.test(before);
      if (isPrompt && !prompts.some((known) => before.startsWith(known))) {
        prompts = [before, ...prompts].slice(0, MOST_PROMPTS);
      }
    }
    isFresh = typed.endsWith("\r") || typed === "\x03";
    if (typed.endsWith("\r")) isEntered = buffer.type === "normal";
  };
}
