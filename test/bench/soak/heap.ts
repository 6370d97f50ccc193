import { copyFileSync, readdirSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Scope } from "../frame/scope.js";

const PROBE = "heap-probe.cjs";

async function bytesAt(socket: string) {
  try {
    return Number(await text(connect(socket)));
  } catch (error) {
    const hasEnded = ["ENOENT", "ECONNREFUSED", "ECONNRESET"].includes(error.code);
    if (hasEnded) return 0;
    throw error;
  }
}

/** Gives the options that put the probe into a daemon, and a reader of the heap in all of a process's threads. */
export function probeHeaps(scope: Scope) {
  const folder = scope.folder();
  copyFileSync(join(import.meta.dirname, PROBE), join(folder, PROBE));
  return {
    nodeArguments: ["--require", join(folder, PROBE)],
    async heapMegabytes(pid: number) {
      let bytes = 0;
      for (const name of readdirSync(folder))
        if (name.startsWith(`${pid}-`)) bytes += await bytesAt(join(folder, name));
      if (bytes === 0) throw new Error(`no probe answers in process ${pid}`);
      return bytes / 1e6;
    },
  };
}
