import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { AgentLaunch, AgentSession } from "agentd/plugin";
import { conversationIdOf } from "../conversation-id.js";

const CHOOSES = /^(?:-r|--resume|--session-id|--session-file)(?:=(.*))?$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** The user's own choice of a conversation, and the other arguments. The CLI takes only one such choice. */
function split(args: readonly string[]) {
  const at = args.findIndex((arg) => CHOOSES.test(arg));
  const flag = args[at];
  if (flag === undefined) return { choice: undefined, rest: args };
  const inline = CHOOSES.exec(flag)?.[1];
  const next = inline === undefined && args[at + 1]?.startsWith("-") === false ? args[at + 1] : undefined;
  return {
    choice: { flag, value: inline ?? next ?? "" },
    rest: args.toSpliced(at, next === undefined ? 1 : 2),
  };
}

/** Undefined where the user's arguments choose one by other means than its id, such as `--resume latest`. */
export function conversationOf(session: AgentSession): { id: string; isNew: boolean } | undefined {
  const { choice } = split(session.args);
  if (!choice || session.resumes) return { id: conversationIdOf(session), isNew: !session.resumes };
  return UUID.test(choice.value)
    ? { id: choice.value, isNew: choice.flag.startsWith("--session-id") }
    : undefined;
}

const noteOf = (folder: string) => join(folder, "gemini-home");

export function launchTerminal(session: AgentSession, env: Readonly<Record<string, string>>): AgentLaunch {
  // The driver needs this, and is not given the environment.
  const home = resolve(session.cwd ?? "", env.GEMINI_CLI_HOME || env.HOME || homedir());
  if (session.folder) writeFileSync(noteOf(session.folder), home);
  const { choice, rest } = split(session.args);
  if (session.resumes) return { args: ["--resume", session.resumes, ...rest] };
  return { args: choice ? session.args : ["--session-id", conversationIdOf(session), ...rest] };
}

/** The folder in which the CLI keeps one folder for each project. */
export function projectsFolderOf(folder: string): string {
  return join(readFileSync(noteOf(folder), "utf8"), ".gemini", "tmp");
}
