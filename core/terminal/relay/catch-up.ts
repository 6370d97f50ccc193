/** After an interrupt, a flood's tail is still on its way from the program. It is skipped for this long at most. */
const HURRY_MS = 500;
/** Output that has paused for this long is taken to have ended. */
const SETTLE_MS = 4;
/** A viewer that has not skipped for this long may have caught up. */
const CALM_MS = 300;

interface CatchUpOwner {
  /** The output has paused, or the hurry is over. */
  settled(): void;
  /** Called now and then, while nothing more is skipped. */
  calm(): void;
}

/** The time from a viewer's skipping ahead until it keeps up again. Its snapshots leave the history out meanwhile. */
export class CatchUp {
  readonly #calm: NodeJS.Timeout;
  #settling: NodeJS.Timeout | undefined;
  #hurriesUntil = 0;

  constructor(private readonly owner: CatchUpOwner) {
    this.#calm = setInterval(owner.calm, CALM_MS);
  }

  get isHurried(): boolean {
    return performance.now() < this.#hurriesUntil;
  }

  /** A snapshot would show only some more of the flood, and keep the viewer from the one that matters. */
  get isSettling(): boolean {
    return this.#settling !== undefined;
  }

  hurry(): void {
    this.#hurriesUntil = performance.now() + HURRY_MS;
  }

  skipped(): void {
    this.#calm.refresh();
    if (!this.isHurried) return;
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#settling = undefined;
      this.owner.settled();
    }, SETTLE_MS);
  }

  end(): void {
    clearInterval(this.#calm);
    clearTimeout(this.#settling);
  }
}
