import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { FastEmulator } from "../emulator/fast-emulator.js";

const ROUND_MS = 1000;

/** Brings screens down to their smallest size after they have changed. While all are at rest, no timer runs. */
export class Settling {
  /** With whether each has changed since the last round. */
  readonly #unsettled = new Map<FastEmulator, boolean>();
  #isRunning = false;

  changed(emulator: FastEmulator): void {
    this.#unsettled.set(emulator, true);
    if (!this.#isRunning) void this.#run();
  }

  forget(emulator: FastEmulator): void {
    this.#unsettled.delete(emulator);
  }

  /** A fault here ends the thread, and the screens reload from their records. */
  async #run(): Promise<void> {
    this.#isRunning = true;
    while (this.#unsettled.size > 0) {
      await sleep(ROUND_MS);
      for (const [emulator, isBusy] of this.#unsettled) {
        if (isBusy) {
          this.#unsettled.set(emulator, false);
          emulator.tidy();
        } else {
          this.#unsettled.delete(emulator);
          emulator.rest();
        }
        // A question should wait for one screen at most.
        await nextTurn();
      }
    }
    this.#isRunning = false;
  }
}
