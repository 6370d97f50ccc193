import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { errnoOf, type Found } from "agentd/plugin";
import type { CompanionHandle } from "../handle.js";

/** The handles of companions that may be running. The cluster keeps no record of an exec for the next daemon. */
export class CompanionNotes {
  readonly #folder: string;

  constructor(stateDir: string) {
    this.#folder = join(stateDir, "companions");
  }

  async write(handle: CompanionHandle): Promise<void> {
    const path = join(this.#folder, handle.session);
    await mkdir(this.#folder, { recursive: true });
    await writeFile(`${path}.new`, JSON.stringify(handle), { flush: true });
    await rename(`${path}.new`, path);
  }

  remove(session: string): Promise<void> {
    return rm(join(this.#folder, session), { force: true });
  }

  async list(): Promise<Found[]> {
    const found: Found[] = [];
    for (const id of (await readdir(this.#folder).catch(unlessMissing)) ?? []) {
      const text = id.includes(".") || (await readFile(join(this.#folder, id), "utf8").catch(unlessMissing));
      if (typeof text === "string") found.push({ id, handle: JSON.parse(text) });
    }
    return found;
  }
}

function unlessMissing(error: unknown): undefined {
  if (errnoOf(error) !== "ENOENT") throw error;
  return undefined;
}
