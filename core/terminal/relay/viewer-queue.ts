import type { ServerFrame } from "../../api/frames.js";
import type { Snapshot } from "../emulator/emulator.js";

/** Holds a snapshot's place in the stream while the screen thread makes it. */
export interface SnapshotSlot {
  readonly type: "slot";
  snapshot?: Snapshot;
}

export type Queued = Uint8Array | ServerFrame | SnapshotSlot;

/** What an item costs beyond its bytes, so that a million tiny ones are bounded too. */
const ITEM_WEIGHT = 128;

const weightOf = (item: Queued): number => ITEM_WEIGHT + (item instanceof Uint8Array ? item.length : 0);

/** What one viewer has yet to be sent, in order. */
export class ViewerQueue {
  #items: Queued[] = [];
  weight = 0;

  get first(): Queued | undefined {
    return this.#items[0];
  }

  push(item: Queued): void {
    this.#items.push(item);
    this.weight += weightOf(item);
  }

  unshift(item: Queued): void {
    this.#items.unshift(item);
    this.weight += weightOf(item);
  }

  shift(): void {
    this.#take(1);
  }

  /** Takes the output at the front, joined or cut into a frame of at most `most` bytes. */
  takeOutput(most: number): Uint8Array {
    const { first } = this;
    if (first instanceof Uint8Array && first.length > most) {
      const frame = first.subarray(0, most);
      this.#items[0] = first.subarray(frame.length);
      this.weight -= frame.length;
      return frame;
    }
    const run: Uint8Array[] = [];
    let length = 0;
    for (const item of this.#items) {
      if (!(item instanceof Uint8Array) || length + item.length > most) break;
      run.push(item);
      length += item.length;
    }
    this.#take(run.length);
    return run.length === 1 && run[0] ? run[0] : Buffer.concat(run, length);
  }

  /** Drops all that a later snapshot makes up for, and all but the latest frame of each other type. */
  dropOutput(): void {
    const latest = new Map<string, ServerFrame>();
    for (const item of this.#items) {
      if (item instanceof Uint8Array || item.type === "slot" || item.type === "resize") continue;
      latest.delete(item.type);
      latest.set(item.type, item);
    }
    this.#items = [...latest.values()];
    this.weight = this.#items.length * ITEM_WEIGHT;
  }

  #take(count: number): void {
    for (const item of this.#items.splice(0, count)) this.weight -= weightOf(item);
  }
}
