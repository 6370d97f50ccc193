import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { AgentdError } from "../core/api/errors.js";
import { type Environment, userConfigFolder } from "./folders.js";

const FILE_NAMES = ["ts", "mts", "js", "mjs", "json"].map((extension) => `agentd.config.${extension}`);

export interface ConfigSearch {
  /** The value of `--config`. */
  readonly flag?: string;
  readonly env: Environment;
  /** Left out where the current folder may be somebody else's repository. */
  readonly cwd?: string;
}

/** The config file: the flag, else AGENTD_CONFIG, else one in `cwd`, else one in the user's config folder. */
export function findConfigFile({ flag, env, cwd }: ConfigSearch): string | undefined {
  if (flag) return named(flag, "--config");
  if (env.AGENTD_CONFIG) return named(env.AGENTD_CONFIG, "AGENTD_CONFIG");
  return (cwd && configIn(cwd)) || configIn(userConfigFolder(env));
}

function named(path: string, source: string): string {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found && !found.isDirectory()) return resolve(path);
  const fault = found ? "is a folder" : "does not exist";
  throw new AgentdError("invalid_config", `config file "${resolve(path)}" ${fault} (from ${source})`, {
    hint: `Name a file such as ${FILE_NAMES[0]}, or leave ${source} out.`,
  });
}

function configIn(folder: string): string | undefined {
  const [first, ...others] = FILE_NAMES.filter((name) => existsSync(join(folder, name)));
  if (others.length === 0) return first && join(folder, first);
  throw new AgentdError(
    "invalid_config",
    `${folder} has several config files: ${[first, ...others].join(", ")}`,
    {
      hint: "Remove all but one, or name one with --config.",
    },
  );
}
