import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const COLLECT_AFTER = 4 * 1024 * 1024;

type Collector = (options: { type: "minor" }) => void;

/** V8 offers its collector only to a context that is made while a flag is set. */
function findCollector(): Collector {
  if (globalThis.gc) return globalThis.gc;
  setFlagsFromString("--expose-gc");
  try {
    return runInNewContext("gc");
  } finally {
    setFlagsFromString("--no-expose-gc");
  }
}

/**
 * Frees the buffers of a flood with a minor collection, which takes under a millisecond. Left alone, they
 * count against the whole heap: V8 then marks it all twice a second, and every echo waits for that.
 */
export class SpentOutput {
  #bytes = 0;
  #collect: Collector | undefined;

  add(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes < COLLECT_AFTER) return;
    this.#bytes = 0;
    this.#collect ??= findCollector();
    this.#collect({ type: "minor" });
  }
}
