import type { ExitStatus } from "../../api/session.js";
import type { Sink } from "../backend.js";
import { MarkerScanner } from "./exit-marker.js";

/** How long output that looks like the start of the exit marker is held for its rest. */
const HOLD_MS = 50;
/** tmux sends a flood a few KB at a time. After a piece of this size, the next ones are gathered for a moment. */
const FLOOD_BYTES = 1024;
const GATHER_MS = 8;

/**
 * Takes a pane's output to the sink, up to the keeper's exit marker.
 * @experimental
 */
export class PaneOutput {
  readonly #scanner: MarkerScanner;
  #batch: Buffer[] = [];
  #gathering: NodeJS.Timeout | undefined;
  #hold: NodeJS.Timeout | undefined;
  #isOver = false;
  isPaused = false;

  constructor(
    session: string,
    private readonly sink: Sink,
    private readonly onExit: (status: ExitStatus) => void,
  ) {
    this.#scanner = new MarkerScanner(session);
  }

  /** tmux sends many small pieces in one read, which go on as one. */
  push(bytes: Buffer): void {
    if (this.#batch.push(bytes) === 1 && !this.#gathering) queueMicrotask(() => this.deliver());
  }

  deliver(): void {
    clearTimeout(this.#gathering);
    this.#gathering = undefined;
    const batch = this.#batch.splice(0);
    if (this.#isOver || batch.length === 0) return;
    const { output, status } = this.#scanner.scan(Buffer.concat(batch));
    if (output.length >= FLOOD_BYTES) this.#gathering = setTimeout(() => this.deliver(), GATHER_MS);
    if (output.length > 0) this.sink.output(output);
    clearTimeout(this.#hold);
    if (status) {
      this.#isOver = true;
      this.onExit(status);
    } else if (this.#scanner.isHolding) {
      this.#hold = setTimeout(() => (this.isPaused ? this.#hold?.refresh() : this.#flush()), HOLD_MS);
    }
  }

  /** No more will come. */
  end(): void {
    this.deliver();
    if (!this.#isOver) this.#flush();
    this.#isOver = true;
  }

  #flush(): void {
    clearTimeout(this.#hold);
    const held = this.#scanner.flush();
    if (held.length > 0) this.sink.output(held);
  }
}
