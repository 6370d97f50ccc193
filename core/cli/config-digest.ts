/** What the running daemon's config file held when it was read, so that a change shows without running the file. */

import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "../api/errors.js";
import { stateDir } from "./connect.js";

const PATH = join(stateDir, "config-digest.json");

/** Undefined for what is not a file, or cannot be read. */
export async function digestOf(file: string): Promise<string | undefined> {
  try {
    // To read a pipe or a device might never end.
    if (!statSync(file).isFile()) return undefined;
    return Buffer.from(await crypto.subtle.digest("SHA-256", readFileSync(file))).toString("hex");
  } catch (error) {
    if (errnoOf(error)) return undefined;
    throw error;
  }
}

/** Notes the digest as that of this process, which is the daemon. */
export function keepDigest(digest: string): void {
  writeFileSync(PATH, `${JSON.stringify({ format: 1, pid: process.pid, digest })}\n`, { mode: 0o600 });
}

/** The digest that the daemon with this pid noted, if it has. */
export function keptDigest(pid: number): string | undefined {
  try {
    const kept: { format?: number; pid?: number; digest?: string } | null = JSON.parse(
      readFileSync(PATH, "utf8"),
    );
    return kept?.format === 1 && kept.pid === pid ? kept.digest : undefined;
  } catch (error) {
    if (error instanceof SyntaxError || errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
