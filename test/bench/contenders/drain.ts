import { join } from "node:path";
import { Worker } from "node:worker_threads";
import type { Scope } from "../frame/scope.js";
import type { Dialect } from "./terminal.js";

/** Views a flood on another thread, where it delays no timing. Gives a reader of the bytes so far. */
export function drain(scope: Scope, { url, protocol, headers, greeting }: Dialect) {
  const received = new BigInt64Array(new SharedArrayBuffer(8));
  const workerData = { url, protocol, headers, greeting, received };
  const worker = new Worker(join(import.meta.dirname, "drain-thread.js"), { workerData });
  scope.onClose(() => worker.terminate());
  return () => Number(Atomics.load(received, 0));
}
