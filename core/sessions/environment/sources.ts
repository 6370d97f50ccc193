import { readFile, stat } from "node:fs/promises";
import type { Environment } from "../../../config/folders.js";
import type { Profile } from "../../../config/profile.js";
import { AgentdError, errnoOf, isAgentdError, messageOf } from "../../api/errors.js";
import type { VariableChanges } from "../../plugin/prepare.js";
import { configuredPath, readSecret } from "../../plugin/secrets.js";
import { decodeText } from "../../plugin/text-file.js";
import { EnvFileFault, parseEnvFile } from "./env-file.js";
import { layered, type Variables } from "./layers.js";

const LARGEST_FILE = 1024 * 1024;

export interface Sources {
  readonly profile: Profile | undefined;
  /** The request's, as absolute paths. */
  readonly envFiles: readonly string[];
  readonly configDir: string;
  /** Where a secret's variable is looked up, and what its command runs with. */
  readonly daemonEnv: Environment;
  /** Told of a source that fails. Unless it throws, the others are still read. */
  failed(error: unknown): void;
}

async function readEnvFile(path: string, outer: Variables): Promise<Variables> {
  try {
    const file = await stat(path);
    if (!file.isFile()) throw new Error("it is not a file");
    if (file.size > LARGEST_FILE) throw new Error("it is larger than 1 MiB");
    return parseEnvFile(decodeText(await readFile(path)), outer);
  } catch (error) {
    if (error instanceof EnvFileFault)
      throw new AgentdError("invalid_env_file", `${path}, line ${error.line}: ${error.message}`, {
        hint: error.hint,
      });
    const why = errnoOf(error) === "ENOENT" ? "it does not exist" : messageOf(error);
    throw new AgentdError("invalid_env_file", `cannot read the env file ${path}: ${why}`, {
      hint: "The daemon reads it, on its own machine.",
    });
  }
}

/** The profile's variables, and over them its env files and then the request's. A file's `$NAME` may mean one in `base`. */
export async function readSources(
  base: Variables,
  { profile, envFiles, configDir, daemonEnv, failed }: Sources,
): Promise<VariableChanges> {
  const changes: Record<string, string | null> = {};
  for (const [name, value] of Object.entries(profile?.env ?? {})) {
    try {
      changes[name] =
        value === null || typeof value === "string" ? value : await readSecret(value, configDir, daemonEnv);
    } catch (error) {
      failed(
        isAgentdError(error)
          ? new AgentdError(error.code, `the profile's ${name}: ${error.message}`, { hint: error.hint })
          : error,
      );
    }
  }
  for (const path of [
    ...(profile?.env_files ?? []).map((each) => configuredPath(each, configDir)),
    ...envFiles,
  ])
    Object.assign(changes, await readEnvFile(path, layered(base, changes)).catch(failed));
  return changes;
}
