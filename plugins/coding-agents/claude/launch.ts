import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type AgentLaunch, type AgentSession, type Json, quoted } from "agentd/plugin";
import { conversationIdOf } from "../conversation-id.js";
import { spoolCommand } from "../terminal/index.js";
import { choosesConversation, conversationArgs, hasFlag } from "./arguments.js";
import { HOOKS } from "./reader.js";
import { userSettings } from "./user-settings.js";

type Env = Readonly<Record<string, string>>;

/** Claude Code sets these for its commands. One that inherits them takes itself for a part of the other, and saves no transcript. */
// biome-ignore format: a list
const INHERITED = [
  "CLAUDECODE", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SESSION_ID",
  "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_MESSAGING_SOCKET",
  "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS", "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
];

// biome-ignore format: a command line
const STREAM = [
  "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json", "--permission-prompt-tool=stdio",
];

function unsetInherited(env: Env) {
  return Object.fromEntries(INHERITED.filter((name) => name in env).map((name) => [name, null]));
}

/** Left to itself, Claude Code lets a model of its own decide, and agentd's policy would be asked nothing. */
function modeArgs(session: AgentSession, env: Env): string[] {
  const isChosen =
    hasFlag(session.args, "--permission-mode", "--dangerously-skip-permissions") ||
    (session.folder !== undefined && userSettings(session, env).hasMode);
  return isChosen ? [] : ["--permission-mode=default"];
}

function writeJson(path: string, value: Json): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(value), { mode: 0o600 });
  return path;
}

/** Claude Code tells its cost to the status line alone. So that is spooled too, and then handed to the user's own. */
function statusLine(session: AgentSession, env: Env, spool: string): Json {
  const own = userSettings(session, env).statusLine;
  if (!own) return { type: "command", command: spool };
  const script = `input=$(cat); printf %s "$input" | ${spool}; printf '%s\\n' "$input" | /bin/sh -c "$0"`;
  return { ...own, command: `/bin/sh -c ${quoted(script)} ${quoted(own.command)}` };
}

/** Hooks from every source run side by side, so the user's go on working. */
function hookArg(session: AgentSession, env: Env, folder: string): string {
  const command = spoolCommand(folder);
  const hooks = Object.fromEntries(HOOKS.map((name) => [name, [{ hooks: [{ type: "command", command }] }]]));
  if (!hasFlag(session.args, "--settings")) {
    const settings = { hooks, statusLine: statusLine(session, env, command) };
    return `--settings=${writeJson(join(folder, "settings.json"), settings)}`;
  }
  // Only one `--settings` counts, and a copy of the user's would change what the paths in its rules mean.
  const plugin = join(folder, "plugin");
  writeJson(join(plugin, ".claude-plugin/plugin.json"), { name: "agentd-session" });
  writeJson(join(plugin, "hooks/hooks.json"), { hooks });
  return `--plugin-dir=${plugin}`;
}

/** Where no hook can tell the conversation's id, agentd chooses it. */
export function chosenConversation(session: AgentSession): string | undefined {
  const { folder, resumes, args } = session;
  const hasHooks = folder !== undefined && !hasFlag(args, "--bare", "--safe-mode");
  return hasHooks || resumes || choosesConversation(args) ? undefined : conversationIdOf(session);
}

export function launchTerminal(session: AgentSession, env: Env): AgentLaunch {
  const chosen = chosenConversation(session);
  const args = [
    ...(session.folder === undefined ? [] : [hookArg(session, env, session.folder)]),
    ...modeArgs(session, env),
    ...(chosen ? [`--session-id=${chosen}`] : []),
    ...conversationArgs(session),
  ];
  return { args, env: unsetInherited(env) };
}

export function launchStructured(session: AgentSession, env: Env): AgentLaunch {
  return {
    args: [...STREAM, ...modeArgs(session, env), ...conversationArgs(session)],
    env: { ...unsetInherited(env), CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1" },
  };
}
