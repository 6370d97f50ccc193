import type { Terminal } from "@xterm/xterm";

/** xterm.js lets the page take a key only between writes. */
const PIECE_BYTES = 16 * 1024;

interface Write {
  data: Uint8Array | "";
  readonly parsed?: (() => void) | undefined;
}

/** Hands xterm.js one write at a time, as it cannot be made to drop those that it has queued. */
export class WriteQueue {
  readonly #waiting: Write[] = [];
  #isWriting = false;

  constructor(private readonly terminal: Terminal) {}

  write(data: Write["data"], parsed?: () => void): void {
    let rest = data;
    for (; rest !== "" && rest.length > PIECE_BYTES; rest = rest.subarray(PIECE_BYTES))
      this.#waiting.push({ data: rest.subarray(0, PIECE_BYTES) });
    this.#waiting.push({ data: rest, parsed });
    if (!this.#isWriting) this.#writeNext();
  }

  /** Leaves out the output that is waiting. Its callbacks still run in their turn. */
  skip(): void {
    for (const write of this.#waiting) write.data = "";
  }

  #writeNext(): void {
    const next = this.#waiting.shift();
    this.#isWriting = next !== undefined;
    if (!next) return;
    this.terminal.write(next.data, () => {
      next.parsed?.();
      this.#writeNext();
    });
  }
}
