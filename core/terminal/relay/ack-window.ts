export const WIDEST_WINDOW = 512 * 1024;
const NARROWEST_WINDOW = 16 * 1024;
const ECHO_BYTES = 1024;
/** How much drawing a viewer may have before it, beyond what its link needs in flight to stay full. */
const DRAWING_MS = 15;
/** Above 1, so that the window finds out when a long link could carry more. */
const ROUND_TRIPS = 1.5;
/** A browser draws in turns, and some viewers save their acks up. There is room for this many such lots. */
const LOTS = 1.25;

/** A frame whose ack is being timed. */
interface Probe {
  readonly sentAt: number;
  /** What was unacknowledged once it was sent. */
  readonly bytes: number;
  left: number;
}

/**
 * How much a viewer may be sent beyond its acks. What is sent cannot be taken back when a person interrupts,
 * so a window that follows the viewer's pace holds only what that viewer draws in a moment.
 */
export class AckWindow {
  #size = WIDEST_WINDOW;
  #unacked = 0;
  #roundTripMs = Number.POSITIVE_INFINITY;
  /** Of late: it is halved at each probe. */
  #largestAck = 0;
  #probe: Probe | undefined;

  constructor(private readonly followsPace: boolean) {}

  get size(): number {
    return this.#size;
  }

  get hasRoom(): boolean {
    return this.#unacked < this.#size;
  }

  /** Something went to the viewer and back in this time. */
  noteRoundTrip(ms: number): void {
    this.#roundTripMs = Math.min(this.#roundTripMs, ms);
  }

  sent(bytes: number, now: number): void {
    this.#unacked += bytes;
    if (this.followsPace && bytes > 0)
      this.#probe ??= { sentAt: now, bytes: this.#unacked, left: this.#unacked };
  }

  /** Gives whether that acknowledged anything. */
  acked(bytes: number, now: number): boolean {
    const drawn = Math.min(bytes, this.#unacked);
    this.#unacked -= drawn;
    this.#largestAck = Math.max(this.#largestAck, drawn);
    const probe = this.#probe;
    if (probe) probe.left -= drawn;
    if (probe && probe.left <= 0) {
      this.#probe = undefined;
      const least = Math.max(NARROWEST_WINDOW, Math.ceil(LOTS * this.#largestAck));
      this.#largestAck /= 2;
      this.#size = Math.min(Math.max(this.#fit(probe.bytes, now - probe.sentAt), least), WIDEST_WINDOW);
    }
    return drawn > 0;
  }

  /** The size for a viewer that drew `bytes` within `ms` of their sending. */
  #fit(bytes: number, ms: number): number {
    this.noteRoundTrip(ms);
    // With nothing to draw, the wait is the link's own. That may have grown, or the viewer have been busy once.
    if (bytes <= ECHO_BYTES) this.#roundTripMs += (ms - this.#roundTripMs) / 8;
    const headroom = (ROUND_TRIPS * this.#roundTripMs + DRAWING_MS) / ms;
    const fitting = Math.round(bytes * Math.min(headroom, 2));
    return headroom < 1 ? fitting : Math.max(fitting, this.#size);
  }
}
