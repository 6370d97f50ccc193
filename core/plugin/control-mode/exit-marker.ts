/**
 * How the keeper reports the program's exit: as the pane's last output. It therefore comes after the last
 * byte; and being OSC 7, tmux keeps it as `#{pane_path}` for a daemon that was away at the time.
 */

import type { ExitStatus } from "../../api/session.js";

const LONGEST_STATUS = 32;

/** In capitals, as a terminal can be set to change lower case on its way out. */
const labelOf = (session: string): string => `AGENTD-EXIT-${session.toUpperCase()}-`;

/**
 * The marker up to its status, which BEL then ends. It first ends any string sequence left open.
 * @experimental
 */
export const exitMarkerOpening = (session: string): string => `\x1b\\\x1b]7;${labelOf(session)}`;

function statusOf(text: string): ExitStatus {
  return /^\d+$/.test(text) ? { code: Number(text), signal: null } : { code: null, signal: text };
}

/**
 * The status in a pane's `#{pane_path}`, if the marker is what set it.
 * @experimental
 */
export function statusInPath(session: string, path: string): ExitStatus | undefined {
  return path.startsWith(labelOf(session)) ? statusOf(path.slice(labelOf(session).length)) : undefined;
}

/** Finds the marker in a pane's output, wherever that is cut. */
export class MarkerScanner {
  readonly #opening: Buffer;
  /** The end of the output, where it could be the marker's start; and how much of that was already given out. */
  #carry: Buffer = Buffer.alloc(0);
  #given = 0;

  constructor(session: string) {
    this.#opening = Buffer.from(exitMarkerOpening(session));
  }

  get isHolding(): boolean {
    return this.#carry.length > this.#given;
  }

  /** Gives the program's own output, and its status once the marker is whole. */
  scan(chunk: Buffer): { output: Buffer; status?: ExitStatus } {
    const bytes = this.#carry.length > 0 ? Buffer.concat([this.#carry, chunk]) : chunk;
    const { start, status } = this.#find(bytes);
    const output = bytes.subarray(this.#given, Math.max(start, this.#given));
    this.#given = Math.max(0, this.#given - start);
    this.#carry = bytes.subarray(start);
    return status ? { output, status } : { output };
  }

  /** Gives out what is held, as nothing has followed it. A marker is still found if its rest does come. */
  flush(): Buffer {
    const held = this.#carry.subarray(this.#given);
    this.#given = this.#carry.length;
    return held;
  }

  /** Where the marker begins, or what may yet become one. An opening that leads to no status is output. */
  #find(bytes: Buffer): { start: number; status?: ExitStatus } {
    for (
      let start = bytes.indexOf(this.#opening);
      start >= 0;
      start = bytes.indexOf(this.#opening, start + 1)
    ) {
      const statusAt = start + this.#opening.length;
      const text = bytes.toString("latin1", statusAt, statusAt + LONGEST_STATUS);
      const end = text.search(/[\x07\x1b]/);
      if (text[end] === "\x07") return { start, status: statusOf(text.slice(0, end)) };
      if (end < 0 && text.length < LONGEST_STATUS) return { start };
    }
    return { start: this.#unfinishedAt(bytes) };
  }

  #unfinishedAt(bytes: Buffer): number {
    for (let at = Math.max(0, bytes.length - this.#opening.length + 1); at < bytes.length; at++) {
      if (
        bytes[at] === this.#opening[0] &&
        this.#opening.compare(bytes, at, bytes.length, 0, bytes.length - at) === 0
      )
        return at;
    }
    return bytes.length;
  }
}
