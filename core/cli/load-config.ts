import { findConfigFile } from "../../config/find.js";
import { readConfigFile } from "../../config/read.js";
import { type ResolvedConfig, resolveConfig } from "../../config/resolve.js";
import type { Invocation } from "../store/daemon-record.js";

/** The config that a daemon started this way runs with. */
export async function loadConfig({
  config,
  cwd,
  implicit,
  host,
  port,
  backend,
}: Invocation): Promise<ResolvedConfig> {
  const { env } = process;
  const file = findConfigFile({ flag: config, env, cwd: implicit ? undefined : cwd });
  return resolveConfig(file ? await readConfigFile(file) : {}, { file, flags: { host, port, backend }, env });
}
