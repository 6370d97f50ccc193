const LONGEST_MS = 30_000;
const HOLD_BACK_AT = 256 * 1024;
const MOST_HELD = 16 * 1024 * 1024;

/** Keeps a new session's output and exit back until its first viewer is there to see them. */
export class OutputHold {
  #held: (() => void)[] | undefined = [];
  #bytes = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly pressure: (isOn: boolean) => void) {}

  /** Runs `deliver` now, or in its turn once the hold is over. */
  pass(bytes: number, deliver: () => void): void {
    if (!this.#held) {
      deliver();
      return;
    }
    this.#held.push(deliver);
    this.#bytes += bytes;
    this.#timer ??= setTimeout(() => this.release(), LONGEST_MS);
    if (this.#bytes > MOST_HELD) this.release();
    else if (this.#bytes > HOLD_BACK_AT) this.pressure(true);
  }

  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    clearTimeout(this.#timer);
    for (const deliver of held) deliver();
    this.pressure(false);
  }
}
