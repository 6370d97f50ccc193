import { findConfigFile } from "../../config/find.js";
import { readConfigFile } from "../../config/read.js";
import { type ResolvedConfig, resolveConfig } from "../../config/resolve.js";
import type { Invocation } from "../store/daemon-record.js";

/** The file that a daemon started this way reads. */
export function configFileOf({ config, cwd, implicit }: Invocation): string | undefined {
  return findConfigFile({ flag: config, env: process.env, cwd: implicit ? undefined : cwd });
}

/** The config that a daemon started this way runs with. */
export async function loadConfig(invocation: Invocation): Promise<ResolvedConfig> {
  const { host, port, backend } = invocation;
  const file = configFileOf(invocation);
  const origin = { file, flags: { host, port, backend }, env: process.env };
  return resolveConfig(file ? await readConfigFile(file) : {}, origin);
}
