import { failAfter } from "../api/deadline.js";

const CLEANUP_MS = 15_000;

/** Cleanups that run in reverse order. One that throws or hangs is reported, and the rest still run. */
export class CleanupStack {
  readonly #cleanups: (() => unknown)[] = [];
  #closing: Promise<void> | undefined;

  constructor(private readonly report: (error: unknown) => void) {}

  /** A cleanup that is added too late, as by a `setup` that timed out, runs at once. */
  add(cleanup: () => unknown): void {
    if (this.#closing !== undefined) this.#closing = this.#closing.then(() => this.#run(cleanup));
    else this.#cleanups.push(cleanup);
  }

  close(): Promise<void> {
    this.#closing ??= this.#cleanups.reduceRight<Promise<void>>(
      (earlier, cleanup) => earlier.then(() => this.#run(cleanup)),
      Promise.resolve(),
    );
    return this.#closing;
  }

  async #run(cleanup: () => unknown): Promise<void> {
    try {
      await failAfter(CLEANUP_MS, cleanup(), "a cleanup did not finish");
    } catch (error) {
      this.report(error);
    }
  }
}
