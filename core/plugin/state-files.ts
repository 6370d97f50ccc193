import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import querystring from "node:querystring";
import { z } from "zod";
import { errnoOf, messageOf } from "../api/errors.js";
import type { Logger } from "./plugin.js";

const EXTENSION = ".json";

/** A folder of small JSON files, one for each key, for what the next daemon must know. Give the schema a version. */
export class StateFiles<T> {
  readonly #folder: string;
  readonly #schema: z.ZodType<T>;
  readonly #log: Pick<Logger, "warn">;

  constructor(folder: string, schema: z.ZodType<T>, log: Pick<Logger, "warn">) {
    this.#folder = folder;
    this.#schema = schema;
    this.#log = log;
  }

  /** In no order. */
  keys(): string[] {
    const names = unlessMissing(() => readdirSync(this.#folder)) ?? [];
    return names
      .filter((name) => name.endsWith(EXTENSION))
      .map((name) => querystring.unescape(basename(name, EXTENSION)));
  }

  /** All that can be read. */
  values(): T[] {
    return this.keys().flatMap((key) => {
      const value = this.read(key);
      return value === undefined ? [] : [value];
    });
  }

  /** A file that is damaged, or is a later release's, is logged and left, and counts as none. */
  read(key: string): T | undefined {
    const path = this.#pathOf(key);
    const text = unlessMissing(() => readFileSync(path, "utf8"));
    try {
      return text === undefined ? undefined : this.#schema.parse(JSON.parse(text));
    } catch (error) {
      const reason = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
      this.#log.warn({ path, reason }, "a state file cannot be read, and is passed over");
      return undefined;
    }
  }

  /** Replaces the file in one step. With `flush` it waits for the disk, so that a power cut does not lose it. */
  write(key: string, value: T, { flush = false }: { readonly flush?: boolean } = {}): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    replace(this.#pathOf(key), JSON.stringify(value), flush);
  }

  /** One that is not there is no error. */
  remove(key: string): void {
    rmSync(this.#pathOf(key), { force: true });
  }

  #pathOf(key: string): string {
    return join(this.#folder, encodeURIComponent(key) + EXTENSION);
  }
}

/** A random id that is kept in `stateDir`, to label what this instance makes in a place that others share. */
export function instanceIdIn(stateDir: string): string {
  const path = join(stateDir, "owner");
  const known = unlessMissing(() => readFileSync(path, "utf8").trim());
  if (known) return known;
  const id = randomUUID();
  replace(path, id, true);
  return id;
}

function replace(path: string, text: string, flush: boolean): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600, flush });
  renameSync(`${path}.new`, path);
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
