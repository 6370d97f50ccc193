import { existsSync } from "node:fs";
import { type Invocation, readLastDaemonRecord } from "../store/daemon-record.js";
import { stateDir } from "./connect.js";
import { implicitInvocation } from "./start-daemon.js";

/** How the latest daemon of this state folder was started, so that the next can be started alike. */
export function lastInvocation(): Invocation | undefined {
  const last = readLastDaemonRecord(stateDir)?.invocation;
  if (!last) return undefined;
  const now = implicitInvocation();
  return { ...last, config: last.config ?? now.config, cwd: existsSync(last.cwd) ? last.cwd : now.cwd };
}
