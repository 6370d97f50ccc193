/** `agentd`: the daemon, to embed in a program. */

import { resolve } from "node:path";
import { stateFolder } from "../../config/folders.js";
import type { Config } from "../../config/index.js";
import { resolveConfig } from "../../config/resolve.js";
import type { LogDestination } from "./logger.js";
import { type Runtime, startRuntime } from "./runtime.js";

export { AgentdError, isAgentdError } from "../api/errors.js";
export type { Config, LogDestination, Runtime };

/** What `agentd serve` takes from its environment. */
export interface RuntimeOptions {
  /** Left out, `AGENTD_HOME`, else the XDG state folder. */
  readonly stateDir?: string;
  /** The owner token. Left out, `AGENTD_TOKEN`, else one that is made and kept in the state folder. */
  readonly token?: string;
  /** Where `AGENTD_*` overrides are read from. Left out, the process's own variables. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Left out, the log goes to standard error. */
  readonly logTo?: LogDestination;
}

/** Starts a daemon in this process, and resolves once it listens. Plugin paths start from the current folder. */
export async function createRuntime(config: Config = {}, options: RuntimeOptions = {}): Promise<Runtime> {
  const { env = process.env, logTo } = options;
  return startRuntime(await resolveConfig(config, { flags: {}, env }), {
    stateDir: resolve(options.stateDir ?? stateFolder(env)),
    token: options.token ?? env.AGENTD_TOKEN?.trim(),
    logTo,
  });
}
