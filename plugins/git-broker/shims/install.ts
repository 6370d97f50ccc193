import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { quoted } from "agentd/plugin";
import type { Layout } from "./layout.js";
import { startUpFiles } from "./start-up-files.js";

/** Writes a file in one step, as a session may be reading or running it. */
function replaceFile(path: string, text: string, mode: number): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, text, { mode });
  renameSync(`${path}.new`, path);
}

function launcher(module: string, socketPath: string, first: readonly string[] = []): string {
  const program = fileURLToPath(new URL(`./${module}.js`, import.meta.url));
  return [
    "#!/bin/sh",
    ...first,
    `node=${quoted(process.execPath)}`,
    '[ -x "$node" ] || node=node',
    `exec "$node" ${quoted(program)} ${quoted(socketPath)} "$@"`,
    "",
  ].join("\n");
}

/** Writes the shims anew, so that their fixed paths lead to this release and this Node.js. */
export function installShims(layout: Layout, socketPath: string): void {
  const storesNothing = 'case "$1" in get | erase) ;; *) exit 0 ;; esac';
  replaceFile(layout.helper, launcher("credential-helper", socketPath, [storesNothing]), 0o700);
  replaceFile(layout.gh, launcher("gh", socketPath), 0o700);
  mkdirSync(layout.ghConfig, { recursive: true, mode: 0o700 });
  for (const [path, text] of startUpFiles(layout)) replaceFile(path, text, 0o600);
}
