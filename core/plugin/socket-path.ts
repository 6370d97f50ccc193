import { createHash } from "node:crypto";
import { lstatSync, mkdirSync } from "node:fs";
import { join } from "node:path";

/** macOS allows 104 bytes, with the closing NUL. Some programs append a suffix such as `.lock`. */
const LONGEST_PATH = 96;

/** A path for a unix socket in `folder`, or in a private folder under /tmp where that would be too long. */
export function socketPathIn(folder: string, name: string): string {
  const path = join(folder, `${name}.sock`);
  if (Buffer.byteLength(path) <= LONGEST_PATH) return path;

  // Not $TMPDIR: the path must be the same for the next daemon, whatever starts it.
  const uid = process.getuid?.();
  const short = `/tmp/agentd-${uid}`;
  mkdirSync(short, { recursive: true, mode: 0o700 });
  const found = lstatSync(short);
  if (!found.isDirectory() || found.uid !== uid || (found.mode & 0o077) !== 0) {
    throw new Error(`${short} is not a private folder of this user; remove it, or use a shorter AGENTD_HOME`);
  }
  return join(short, `${createHash("sha256").update(path).digest("hex").slice(0, 24)}.sock`);
}
