import type { IBuffer, Terminal } from "@xterm/xterm";

const MOST_PROMPTS = 8;
/** What ends like a question is no shell's prompt, and its answer may be a secret. */
const QUESTION = /[:?\]]\s*$/;

/** The line that ends in this row, with the rows that it wrapped from, up to a column of the last. */
function lineAt(buffer: IBuffer, row: number, column?: number): string {
  let text = buffer.getLine(row)?.translateToString(column === undefined, 0, column) ?? "";
  for (let at = row; at > 0 && buffer.getLine(at)?.isWrapped; at--) {
    text = (buffer.getLine(at - 1)?.translateToString(true) ?? "") + text;
  }
  return text;
}

/** Without a prompt at the right edge, as zsh and fish can have. */
function withoutRightPrompt(line: string, cols: number): string {
  return line.length >= cols - 1 && line.length <= cols ? line.replace(/ {3,}\S(?: {0,2}\S)* *$/, "") : line;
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
    if (!isEntered || buffer.type !== "normal") return;
    isEntered = false;
    const line = withoutRightPrompt(lineAt(buffer, buffer.baseY + buffer.cursorY - 1), terminal.cols);
    const prompt = prompts.find((known) => line.startsWith(known));
    const command = prompt === undefined ? "" : line.slice(prompt.length).trimEnd();
    // As in a shell, a space in front keeps it out.
    if (/^\S/.test(command)) onLine(command);
  });

  return (typed) => {
    const buffer = terminal.buffer.active;
    if (isFresh && buffer.type === "normal") {
      const before = lineAt(buffer, buffer.baseY + buffer.cursorY, buffer.cursorX);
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
