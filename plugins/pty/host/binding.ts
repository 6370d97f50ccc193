import { accessSync, chmodSync, constants, existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";

/**
 * node-pty's native half, without its JavaScript. That closes the pty on a timer or at the first EIO,
 * which loses a program's last output; spins a core on input that is not being read; and sets IUTF8 only
 * if it may also decode the output. This is not its public API, so the package is pinned.
 */
export interface Binding {
  // biome-ignore format: the order is the binding's
  fork(
    file: string, args: readonly string[], env: readonly string[], cwd: string, cols: number, rows: number,
    uid: number, gid: number, utf8: boolean, helper: string, onExit: (code: number, signal: number) => void,
  ): { fd: number; pid: number; pty: string };
  resize(fd: number, cols: number, rows: number, pixelWidth: number, pixelHeight: number): void;
}

export function loadBinding(): { binding: Binding; helper: string } {
  const require = createRequire(import.meta.url);
  const loader = require.resolve("node-pty/lib/utils.js");
  const { module: binding, dir }: { module: Binding; dir: string } = require(loader).loadNativeModule("pty");
  const helper = resolve(dirname(loader), dir, "spawn-helper");
  ensureExecutable(helper);
  return { binding, helper };
}

/** Only macOS has the helper, which npm can install without its run bit. */
export function ensureExecutable(path: string): void {
  if (!existsSync(path)) return;
  try {
    accessSync(path, constants.X_OK);
  } catch {
    chmodSync(path, 0o755);
  }
}
