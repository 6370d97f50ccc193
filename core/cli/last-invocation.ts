import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { AgentdError } from "../api/errors.js";
import { type Invocation, readLastDaemonRecord } from "../store/daemon-record.js";
import { stateDir } from "./connect.js";
import { implicitInvocation } from "./start-daemon.js";

/** How the latest daemon of this state folder was started, so that the next can be started alike, or with `config`. */
export function lastInvocation(config?: string): Invocation | undefined {
  const last = readLastDaemonRecord(stateDir)?.invocation;
  if (!last) return undefined;
  if (!config && last.config && !existsSync(last.config)) {
    throw new AgentdError("invalid_config", `the daemon's config file ${last.config} no longer exists`, {
      hint: "Put it back, or name another with `agentd restart --config FILE`. To do without it: `agentd stop`, then `agentd run`.",
    });
  }
  const now = implicitInvocation();
  const cwd = existsSync(last.cwd) ? last.cwd : now.cwd;
  return { ...last, config: config ? resolve(config) : (last.config ?? now.config), cwd };
}
