import { join } from "node:path";
import type { Logger as Pino } from "pino";
import { importerIn } from "../../config/modules.js";
import type { ResolvedConfig } from "../../config/resolve.js";
import { messageOf } from "../api/errors.js";
import type { CleanupStack } from "../plugin/cleanup-stack.js";
import { type Base, instantiate } from "../plugin/instance.js";
import { LoadedPlugin } from "../plugin/loaded-plugin.js";
import type { SessionObserver } from "../plugin/plugin.js";

export interface PluginHost {
  readonly stateDir: string;
  readonly log: Pino;
  readonly sessions: SessionObserver;
  readonly cleanups: CleanupStack;
}

/** Sets the plugins up in the config's order. One that fails is rolled back, and the rest go on. */
export async function loadPlugins(
  { plugins: configured, folder }: ResolvedConfig,
  host: PluginHost,
): Promise<LoadedPlugin[]> {
  const loaded: LoadedPlugin[] = [];

  function baseOf(wanted: string): Base {
    const earlier = loaded.find(({ name }) => name === wanted);
    if (earlier?.instance?.backend) return { ...earlier.instance, backend: earlier.instance.backend };
    const fault = earlier
      ? (earlier.failure ?? "it is not a backend")
      : "list it earlier in the config's plugins";
    throw new Error(`it needs the backend "${wanted}": ${fault}`);
  }

  for (const entry of configured) {
    const { name } = entry;
    const log = host.log.child({ plugin: name });
    try {
      if (!entry.plugin) throw new Error(entry.failure);
      const stateDir = join(host.stateDir, "plugins", name);
      const instance = await instantiate(entry.plugin, {
        name,
        options: entry.options,
        log,
        stateDir,
        sessions: host.sessions,
        configDir: folder,
        importModule: importerIn(folder),
        baseOf,
      });
      host.cleanups.add(instance.close);
      loaded.push(new LoadedPlugin(name, instance));
    } catch (error) {
      log.error({ reason: messageOf(error) }, "a plugin failed, and was rolled back");
      loaded.push(new LoadedPlugin(name, { failure: messageOf(error) }));
    }
  }
  return loaded;
}
