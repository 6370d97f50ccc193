import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";

/** macOS allows 104 bytes, with the closing NUL. Some programs append a suffix such as `.lock`. */
const LONGEST_PATH = 98;
const LONGEST_NAME = 16;

/** Not under $TMPDIR: a socket's path must be the same for the next daemon, whatever starts it. */
export const SHORT_SOCKETS_FOLDER: string = `/tmp/agentd-${process.getuid?.()}`;

/** A path for a unix socket in a folder, or in a private folder under /tmp where that could be too long. */
export function socketPathIn(given: string, name: string): string {
  // Every spelling of the folder must lead to the same socket, or its sessions would seem gone. Only the
  // native call settles the case of its letters, on a disk that ignores that.
  const folder = realpathSync.native(given);
  if (Buffer.byteLength(name) > LONGEST_NAME)
    throw new Error(`a socket's name has at most ${LONGEST_NAME} bytes: ${name}`);
  const fits = Buffer.byteLength(join(folder, `${"x".repeat(LONGEST_NAME)}.sock`)) <= LONGEST_PATH;
  return join(fits ? folder : shortFolderFor(folder), `${name}.sock`);
}

function shortFolderFor(folder: string): string {
  const own = SHORT_SOCKETS_FOLDER;
  mkdirSync(own, { recursive: true, mode: 0o700 });
  const found = lstatSync(own);
  if (!found.isDirectory() || found.uid !== process.getuid?.() || (found.mode & 0o077) !== 0) {
    throw new Error(`${own} is not a private folder of this user; remove it, or use a shorter AGENTD_HOME`);
  }
  const short = join(own, createHash("sha256").update(folder).digest("hex").slice(0, 24));
  mkdirSync(short, { recursive: true, mode: 0o700 });
  return short;
}
