import { writeSync } from "node:fs";
import { errnoOf } from "./child.js";

const QUICK_RETRIES = 8;
const LONGEST_PAUSE_MS = 50;

/** Writes to a non-blocking pty. Node.js cannot wait for one to become writable, so this retries, ever more slowly. */
export class PtyWriter {
  readonly #queue: { bytes: Buffer; readonly done: () => void }[] = [];
  #refusals = 0;
  #isClosed = false;

  constructor(private readonly fd: number) {}

  write(bytes: Buffer, done: () => void): void {
    if (this.#queue.push({ bytes, done }) === 1) this.#flush();
  }

  /** Call this before the descriptor is closed: its number may soon be another session's. */
  close(): void {
    this.#isClosed = true;
    this.#flush();
  }

  #flush(): void {
    for (let item = this.#queue[0]; item; item = this.#queue[0]) {
      try {
        item.bytes = item.bytes.subarray(this.#isClosed ? item.bytes.length : writeSync(this.fd, item.bytes));
        this.#refusals = 0;
      } catch (error) {
        if (errnoOf(error) === "EAGAIN") {
          this.#retry();
          return;
        }
        // The terminal is gone, and the exit is about to say so.
        this.#isClosed = true;
      }
      if (item.bytes.length === 0) this.#queue.shift()?.done();
    }
  }

  #retry(): void {
    const slow = ++this.#refusals - QUICK_RETRIES;
    if (slow <= 0) setImmediate(() => this.#flush());
    else setTimeout(() => this.#flush(), Math.min(slow, LONGEST_PAUSE_MS));
  }
}
