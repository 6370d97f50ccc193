import { type Deferred, deferred } from "../../api/deadline.js";
import { AgentdError } from "../../api/errors.js";

const PIECE_BYTES = 64 * 1024;
/** Past this, new input is refused until the program has read some. */
const MOST_QUEUED = 16 * 1024 * 1024;
const ITEM_WEIGHT = 256;

/** Writes input to a process one piece at a time, so that inputs never interleave and memory stays bounded. */
export class InputQueue {
  readonly #items: { readonly bytes: Uint8Array; readonly written: Deferred<void> }[] = [];
  #weight = 0;

  constructor(private readonly write: (bytes: Uint8Array) => Promise<void>) {}

  /** Resolves once the process has taken it all. Throws at once if too much is already waiting. */
  push(bytes: Uint8Array): Promise<void> {
    if (this.#weight > MOST_QUEUED) {
      throw new AgentdError("input_backlog", "the program has not read the input that it was already sent", {
        hint: "Wait until it reads, or signal or stop it.",
      });
    }
    const written = deferred();
    this.#weight += bytes.length + ITEM_WEIGHT;
    if (this.#items.push({ bytes, written }) === 1) void this.#drain();
    return written.promise;
  }

  async #drain(): Promise<void> {
    for (let item = this.#items[0]; item; item = this.#items[0]) {
      try {
        for (let at = 0; at < item.bytes.length; at += PIECE_BYTES)
          await this.write(item.bytes.subarray(at, at + PIECE_BYTES));
        item.written.resolve();
      } catch (error) {
        item.written.reject(error);
      }
      this.#weight -= item.bytes.length + ITEM_WEIGHT;
      this.#items.shift();
    }
  }
}
