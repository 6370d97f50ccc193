import { existsSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { messageOf } from "../core/api/errors.js";
import { BUILT_IN_PLUGINS, type BuiltIn, builtInUrl } from "./built-ins.js";
import type { Environment } from "./folders.js";

/** What a plugin found on this machine, and the options that suit it. */
interface Sign {
  readonly found: string;
  readonly options?: Readonly<Record<string, string>>;
}

/**
 * A built-in plugin's optional `detect.ts`. It looks only at files and variables: it connects to nothing, and runs
 * nothing. It throws if what it finds is of no use.
 */
interface Detector {
  detect(env: Environment): Sign | undefined | Promise<Sign | undefined>;
}

/** What this machine has for one built-in plugin. */
export interface Detection {
  readonly name: string;
  readonly about: string;
  /** A new config should list it: it loads by default, or something was found. */
  readonly isWanted: boolean;
  readonly found: readonly string[];
  /** What was looked for in vain, or is of no use. */
  readonly lacking: readonly string[];
  readonly options?: Sign["options"];
}

function programOnPath(program: string, { PATH = "" }: Environment): string | undefined {
  return PATH.split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, program))
    .filter(existsSync)
    .find((path) => {
      const stats = statSync(path);
      return stats.isFile() && (stats.mode & 0o111) !== 0;
    });
}

async function signOf(name: string, env: Environment): Promise<Sign | undefined> {
  const url = builtInUrl(name, "detect");
  if (!existsSync(new URL(url))) return undefined;
  const { detect }: Detector = await import(url);
  return detect(env);
}

async function detectPlugin(name: string, builtIn: BuiltIn, env: Environment): Promise<Detection> {
  const { about, isDefault = false, programs = [] } = builtIn;
  const found = programs.flatMap((program) => programOnPath(program, env) ?? []);
  const missing = programs.filter((program) => !programOnPath(program, env));
  const lacking = missing.length > 0 ? [`not on the PATH: ${missing.join(", ")}`] : [];
  const sign = await signOf(name, env).catch((error: unknown) => void lacking.push(messageOf(error)));
  if (sign) found.push(sign.found);
  return { name, about, isWanted: isDefault || found.length > 0, found, lacking, options: sign?.options };
}

/** Looks at this machine for each built-in plugin. */
export function detectPlugins(env: Environment): Promise<Detection[]> {
  return Promise.all(
    Object.entries(BUILT_IN_PLUGINS).map(([name, builtIn]) => detectPlugin(name, builtIn, env)),
  );
}
