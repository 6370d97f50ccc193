import type { Session } from "../sessions/session.js";
import type { CommandQueue } from "./command-queue.js";
import { type Judgement, judgementOf, type Policy, worstOf } from "./policy.js";
import { EMPTY_LINE, readInput, type TypedLine } from "./typed-lines.js";

/** What makes a shell run other text than was typed: a key that recalls or edits, completion, and `!`. */
const REWRITES =
  /\x1b(?!\[20[01]~)|[\x01\x02\x05\x06\t\x0b\x0e\x10\x12-\x14\x16\x18\x19]|![^\s=("']|(?:^|[\r\n])\^/;

/** Judges an agent's input for a running program. `line` is what it has typed of this line before, if that is known. */
export async function judgeInput(
  session: Session,
  { shell, place }: CommandQueue,
  policy: Policy,
  { text, line }: { text: string; line: TypedLine | undefined },
): Promise<Judgement> {
  const level = session.record.security_level;
  const { isAnswer, commands, isUnreadable } = readInput(line ?? EMPTY_LINE, text);
  if (isAnswer) return judgementOf("safe", "answers a question", level);

  const { isInnerShell, screen } = await shell.prompt.glance();
  const judgements = await Promise.all(
    commands.map((command) => policy[isInnerShell ? "judge" : "judgeTyped"](command, level, place)),
  );
  const unread = (reason: string): void => void judgements.push(judgementOf("high", reason, level));
  if (isInnerShell && REWRITES.test(`${line?.text.slice(-1) ?? ""}${text}`))
    unread("makes a shell recall, complete or edit its line, so the result cannot be read");
  if (isInnerShell && !line && session.typing.unfinished !== "nothing")
    unread("adds to a shell's line whose beginning is not known");
  // In a full-screen program, keys between text are how anything gets done.
  if (isUnreadable && !screen.alternateScreen) unread("edits a line with keys, so the result cannot be read");
  return worstOf(judgementOf("moderate", "types into a running program", level), ...judgements);
}
