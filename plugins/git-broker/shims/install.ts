import { mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { quoted } from "agentd/plugin";
import { replaceFile } from "../replace-file.js";
import type { Layout } from "./layout.js";
import { startUpFiles } from "./start-up-files.js";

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
