import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

export type Environment = Readonly<Record<string, string | undefined>>;

function xdgFolder(env: Environment, variable: string, fallback: string): string {
  const base = env[variable];
  return join(base && isAbsolute(base) ? base : join(env.HOME || homedir(), fallback), "agentd");
}

/** `AGENTD_HOME`, else the XDG state folder. */
export function stateFolder(env: Environment): string {
  return env.AGENTD_HOME ? resolve(env.AGENTD_HOME) : xdgFolder(env, "XDG_STATE_HOME", ".local/state");
}

/** Where a daemon looks for its config last. */
export function userConfigFolder(env: Environment): string {
  return xdgFolder(env, "XDG_CONFIG_HOME", ".config");
}
