import "reflect-metadata";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import type { ResolvedConfig } from "../../config/resolve.js";
import type { PluginInfo } from "../api/daemon.js";
import { type AgentdError, isAgentdError } from "../api/errors.js";
import { CleanupStack } from "../plugin/cleanup-stack.js";
import { describePlugins } from "../plugin/describe.js";
import { NO_SESSIONS } from "../plugin/instance.js";
import { Backends } from "../sessions/backends.js";
import { loadPlugins } from "./plugins.js";

/** What a daemon with some config would find. */
export interface Inspection {
  readonly plugins: PluginInfo[];
  /** The default backend, or why the daemon would not start. */
  readonly backend: string | AgentdError;
}

/** Sets the plugins up in a scratch folder and probes them, with no daemon and no effect on a running one. */
export async function inspect(config: ResolvedConfig): Promise<Inspection> {
  const cleanups = new CleanupStack((error) => process.emitWarning(String(error)));
  try {
    const stateDir = await mkdtemp(join(tmpdir(), "agentd-"));
    cleanups.add(() => rm(stateDir, { recursive: true, force: true }));
    const log = pino({ level: "silent" });
    const plugins = await loadPlugins(config, { stateDir, log, cleanups, sessions: NO_SESSIONS });
    const backends = new Backends(plugins);
    const backend = await backends.settleDefault(config.backend).then(
      () => backends.defaultName,
      (error: unknown) => (isAgentdError(error) ? error : Promise.reject(error)),
    );
    return { plugins: await describePlugins(plugins), backend };
  } finally {
    await cleanups.close();
  }
}
