import type { Terminal } from "@xterm/xterm";

interface Write {
  data: Uint8Array | "";
  readonly parsed: (() => void) | undefined;
}

/** Hands xterm.js one write at a time, as it cannot be made to drop those that it has queued. */
export class WriteQueue {
  readonly #waiting: Write[] = [];
  #isWriting = false;

  constructor(private readonly terminal: Terminal) {}

  write(data: Write["data"], parsed?: () => void): void {
    this.#waiting.push({ data, parsed });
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
