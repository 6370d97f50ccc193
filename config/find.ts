import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { AgentdError, errnoOf } from "../core/api/errors.js";
import { type Environment, userConfigFolder } from "./folders.js";

export const CONFIG_EXTENSIONS: readonly string[] = [".ts", ".mts", ".cts", ".js", ".mjs", ".cjs", ".json"];

/** What a new config file is called. */
export const CONFIG_NAME = "agentd.config.ts";

/** Names that people give a config by mistake. */
const NEAR_MISS = /^(agentd|config|agentd[._-]config)\.([cm]?[jt]s|json[c5]?|ya?ml|toml)(\.txt)?$/i;

export interface ConfigSearch {
  /** The value of `--config`. */
  readonly flag?: string;
  readonly env: Environment;
  /** Left out where the current folder may be somebody else's repository. */
  readonly cwd?: string;
}

/** The config file: the flag, else AGENTD_CONFIG, else one in `cwd`, else one in the user's config folder. */
export function findConfigFile({ flag, env, cwd }: ConfigSearch): string | undefined {
  if (flag) return namedConfig(flag, "--config");
  if (env.AGENTD_CONFIG) return namedConfig(env.AGENTD_CONFIG, "AGENTD_CONFIG");
  return (cwd && onlyConfigIn(cwd)) || onlyConfigIn(userConfigFolder(env));
}

/** The absolute path of a config file that `source` names. Throws if there is no such file. */
export function namedConfig(path: string, source: string): string {
  const found = existsSync(path) ? statSync(path) : undefined;
  if (found && !found.isDirectory()) return resolve(path);
  const fault = found ? "is a folder" : "does not exist";
  throw new AgentdError("invalid_config", `config file "${resolve(path)}" ${fault} (from ${source})`, {
    hint: `Name a file such as ${CONFIG_NAME}, or leave ${source} out.`,
  });
}

/** The files in a folder that have a config's name. */
export function configsIn(folder: string): string[] {
  return CONFIG_EXTENSIONS.map((extension) => join(folder, `agentd.config${extension}`)).filter(existsSync);
}

/** A file in this folder that was likely meant as its config, where it has none. */
export function misnamedConfigIn(folder: string): string | undefined {
  try {
    const name = configsIn(folder).length === 0 && readdirSync(folder).find((entry) => NEAR_MISS.test(entry));
    return name ? join(folder, name) : undefined;
  } catch (error) {
    // A folder that is missing, or cannot be listed, shows none.
    if (errnoOf(error)) return undefined;
    throw error;
  }
}

function onlyConfigIn(folder: string): string | undefined {
  const files = configsIn(folder);
  if (files.length <= 1) return files[0];
  const names = files.map((file) => basename(file)).join(", ");
  throw new AgentdError("invalid_config", `${folder} has several config files: ${names}`, {
    hint: "Remove all but one, or name one with --config.",
  });
}
