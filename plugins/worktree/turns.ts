import { deferred } from "agentd/plugin";

/** Runs work one at a time for each key. */
export class Turns {
  readonly #busy = new Map<string, Promise<void>>();

  /** `abort` ends the wait, but not work that has begun. */
  async take<T>(key: string, work: () => Promise<T>, abort?: AbortSignal): Promise<T> {
    const stopped = new Promise((resolve) => abort?.addEventListener("abort", resolve, { once: true }));
    while (this.#busy.has(key) && !abort?.aborted) await Promise.race([this.#busy.get(key), stopped]);
    abort?.throwIfAborted();
    const done = deferred<void>();
    this.#busy.set(key, done.promise);
    try {
      return await work();
    } finally {
      this.#busy.delete(key);
      done.resolve();
    }
  }
}
