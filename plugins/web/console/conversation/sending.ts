import type { SessionInfo } from "agentd/client";
import { client } from "../state/client.js";

const SHELL = /(^|\/)(ba|z|fi|da|a)?sh$/;

/** What the box does with its text: a message to an agent, a command through exec, or a line typed into a program. */
export type Way = "message" | "command" | "line";

function startsShell([program, ...args]: readonly string[]): boolean {
  if (program === undefined) return true;
  // A remote session's default is a script that finds the user's shell.
  const isBare =
    args.every((arg) => /^(--.+|-[^c]+)$/.test(arg)) || args.some((arg) => arg.includes("$SHELL"));
  return SHELL.test(program) && isBare;
}

/** The ways that a session offers, the likeliest first. */
export function waysOf({ agent, capabilities, command }: SessionInfo): readonly Way[] {
  // A backend without input may take messages itself, and says so if it does not.
  if (agent !== null || !capabilities.interactive) return ["message"];
  if (!capabilities.terminal_streaming) return ["line"];
  return startsShell(command) ? ["command", "line"] : ["line", "command"];
}

/** The key of each session's send that got no answer. Sent again, it must not take effect twice. */
const unanswered = new Map<string, { way: Way; text: string; idempotencyKey: string }>();

export async function send(sessionId: string, way: Way, text: string): Promise<void> {
  const earlier = unanswered.get(sessionId);
  const isRepeat = earlier?.way === way && earlier.text === text;
  const idempotencyKey = isRepeat
    ? earlier.idempotencyKey
    : crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.set(sessionId, { way, text, idempotencyKey });
  if (way === "command")
    await client.commands.exec(sessionId, { command: text, wait_ms: 0 }, { idempotencyKey });
  else await client.messages.send(sessionId, { text }, { idempotencyKey });
  unanswered.delete(sessionId);
}
