import { userInfo } from "node:os";
import { resolve } from "node:path";
import { OUTER_TERMINAL_VARIABLES } from "../../config/built-ins.js";
import type { Environment } from "../../config/folders.js";
import type { SessionRequest } from "../api/session.js";
import type { Launch } from "../plugin/backend.js";

export type Place = Pick<Launch, "command" | "cwd" | "env">;

/** What a session's surroundings depend on, beyond its request. */
export interface Surroundings {
  readonly id: string;
  readonly isLocal: boolean;
  /** The daemon's own, for a request that names no caller. */
  readonly daemon: { readonly cwd: string; readonly env: Environment };
  /** Where the session can reach the daemon, if it can. */
  readonly url: string | undefined;
  /** Its own token, if it gets one. */
  readonly token: string | undefined;
  isSecret(value: string): boolean;
}

/** These belong to the daemon or session that the caller runs in, or to the caller's shell. */
const NOT_INHERITED =
  /^(AGENTD_(TOKEN|TOKEN_FILE|URL|SESSION)|PWD|OLDPWD|_|NOTIFY_SOCKET|INVOCATION_ID|JOURNAL_STREAM)$/;
const UTF8_LOCALE = process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8";
const REMOTE_SHELL = ["sh", "-c", 'exec "$(command -v "$SHELL" || command -v bash || echo sh)"'];

/** A session's command, folder and variables: the caller's or the daemon's, filtered, then the request's. */
export function resolveEnvironment(
  request: SessionRequest,
  { id, isLocal, daemon, url, token, isSecret }: Surroundings,
): Place {
  const cwd = isLocal ? resolve(request.caller?.cwd ?? daemon.cwd, request.cwd ?? ".") : request.cwd;
  const env = new Map<string, string>();
  if (isLocal) {
    for (const [name, value] of Object.entries(request.caller?.env ?? daemon.env)) {
      if (value === undefined || NOT_INHERITED.test(name) || OUTER_TERMINAL_VARIABLES.test(name)) continue;
      if (!isSecret(value)) env.set(name, value);
    }
    // A service manager gives no locale, and programs then mangle all text beyond ASCII.
    if (!["LC_ALL", "LC_CTYPE", "LANG"].some((name) => env.get(name))) env.set("LANG", UTF8_LOCALE);
    if (cwd) env.set("PWD", cwd);
  }
  env.set("TERM", "xterm-256color").set("COLORTERM", "truecolor");
  if (url) env.set("AGENTD_URL", url);
  if (token) env.set("AGENTD_TOKEN", token);
  for (const [name, value] of Object.entries(request.env ?? {})) {
    if (value === null) env.delete(name);
    else env.set(name, value);
  }
  // Last, as stopping a session finds its processes by it.
  env.set("AGENTD_SESSION", id);

  const command = request.command ?? (isLocal ? [shellOf(env)] : REMOTE_SHELL);
  return { command: Object.freeze([...command]), cwd, env: Object.freeze(Object.fromEntries(env)) };
}

/** Whether this is the command that stands for the user's shell on a backend that is not local. */
export function isRemoteShell(command: readonly string[]): boolean {
  return command.join("\0") === REMOTE_SHELL.join("\0");
}

function shellOf(env: ReadonlyMap<string, string>): string {
  const shell = env.get("SHELL") || loginShell();
  // A service account's shell is a program that refuses to be one.
  return shell && !/\/(nologin|false)$/.test(shell) ? shell : "/bin/sh";
}

function loginShell(): string | null {
  try {
    return userInfo().shell;
  } catch {
    // A container's user often has no entry in the password file.
    return null;
  }
}
