import { AgentdError } from "agentd/client";

const PIECE = /(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|(.)/gsu;
const FOR_A_SHELL = /[|&;<>`$]/;
const TYPOGRAPHIC_QUOTE = /[‘’“”]/;

export function mistake(message: string, hint: string): AgentdError {
  return new AgentdError("invalid_request", message, { hint });
}

/** What would silently mean something other than it does at a prompt is refused. */
function plain(char: string): string {
  if (char === "'" || char === '"')
    throw mistake(`a ${char} quote is not closed`, `Close it, or write \\${char} for the mark itself.`);
  if (TYPOGRAPHIC_QUOTE.test(char))
    throw mistake(`${char} is a typographic quote, which quotes nothing`, `Use ' or " instead.`);
  if (FOR_A_SHELL.test(char))
    throw mistake(`${char} needs a shell, and none reads this line`, "Quote it, or write: sh -c '…'");
  return char;
}

/** Splits a line into arguments by a shell's rules for quotes and backslashes. Nothing is expanded. */
export function argumentsOf(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (const [, space, single, double, escaped, other = ""] of line.matchAll(PIECE)) {
    if (space === undefined) {
      word = (word ?? "") + (single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain(other));
    } else {
      if (word !== undefined) words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}
