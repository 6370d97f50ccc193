import { z } from "zod";
import { check } from "../core/api/validation.js";
import type { Environment } from "./folders.js";
import type { SourcedMistake } from "./mistakes.js";
import { hostSchema, portSchema } from "./schema.js";

/** The flags of `agentd serve` that override the config. */
export interface Flags {
  readonly host?: string;
  readonly port?: string;
  readonly backend?: string;
}

/** A value with the flag, variable or file that gave it. */
export interface Sourced<T> {
  readonly value: T;
  readonly source: string;
}

export interface Overrides {
  readonly host?: Sourced<string>;
  readonly port?: Sourced<number>;
  readonly backend?: Sourced<string>;
}

const portText = z.string().regex(/^\d+$/, "expected a port number").transform(Number).pipe(portSchema);

/** A flag, else its environment variable. A blank one counts as not set. */
function overrideOf(key: keyof Flags, flags: Flags, env: Environment): Sourced<string> | undefined {
  const variable = `AGENTD_${key.toUpperCase()}`;
  const [flag, fromEnv] = [flags[key]?.trim(), env[variable]?.trim()];
  if (flag) return { value: flag, source: `--${key}` };
  return fromEnv ? { value: fromEnv, source: variable } : undefined;
}

/** Reads the overrides, and adds what is wrong with them to `mistakes`. */
export async function readOverrides(
  flags: Flags,
  env: Environment,
  mistakes: SourcedMistake[],
): Promise<Overrides> {
  async function read<T>(key: keyof Flags, schema: z.ZodType<T>): Promise<Sourced<T> | undefined> {
    const given = overrideOf(key, flags, env);
    if (!given) return undefined;
    const checked = await check(schema, given.value);
    if (!checked.mistakes) return { value: checked.value, source: given.source };
    for (const { message } of checked.mistakes) {
      mistakes.push({ path: [], message: `${message}, got "${given.value}"`, source: given.source });
    }
    return undefined;
  }
  return {
    host: await read("host", hostSchema),
    port: await read("port", portText),
    backend: overrideOf("backend", flags, env),
  };
}
