/** `agentd/config`: what a config file imports. */

import type { Config } from "./schema.js";

export type { Config, PluginEntry } from "./schema.js";

/** Returns its argument. It gives an editor the config's types. */
export function defineConfig(config: Config): Config {
  return config;
}
