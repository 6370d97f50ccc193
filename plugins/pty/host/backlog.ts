import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { join } from "node:path";

export const BLOCK = 64 * 1024;
const BLOCKS_IN_MEMORY = 32;

const blockOf = (offset: number): number => Math.floor(offset / BLOCK);

/**
 * A session's output that the daemon has not acknowledged, addressed by offset. The newest stays in memory,
 * older blocks spill to a ring file, and past the ring's size the oldest are dropped. Appending never fails.
 */
export class Backlog {
  /** The offsets of the first byte held, and of the next to come. */
  start = 0;
  end = 0;
  /** By block number, oldest first. */
  readonly #memory = new Map<number, Buffer>();
  readonly #ringBlocks: number;
  #ring: number | undefined;

  constructor(
    private readonly folder: string,
    spillBytes: number,
  ) {
    this.#ringBlocks = Math.floor(spillBytes / BLOCK);
  }

  append(bytes: Buffer): void {
    for (let at = 0; at < bytes.length; ) {
      const number = blockOf(this.end);
      const block = this.#memory.get(number) ?? Buffer.allocUnsafe(BLOCK);
      this.#memory.set(number, block);
      const copied = bytes.copy(block, this.end % BLOCK, at);
      at += copied;
      this.end += copied;
    }
    for (const [number, block] of this.#memory) {
      if (this.#memory.size <= BLOCKS_IN_MEMORY) break;
      this.#memory.delete(number);
      const oldestKept = this.#spill(number, block) ? number + 1 - this.#ringBlocks : number + 1;
      this.start = Math.max(this.start, oldestKept * BLOCK);
    }
  }

  /** The bytes from `offset`, which must be held, to the end of its block or of the output. */
  read(offset: number): Buffer {
    const number = blockOf(offset);
    let block = this.#memory.get(number);
    if (!block) {
      block = Buffer.allocUnsafe(BLOCK);
      if (this.#ring === undefined || readSync(this.#ring, block, 0, BLOCK, this.#slot(number)) < BLOCK) {
        throw new Error(`offset ${offset} is not held`);
      }
    }
    return block.subarray(offset % BLOCK, Math.min(BLOCK, this.end - number * BLOCK));
  }

  /** Forgets everything before `offset`. */
  drop(offset: number): void {
    this.start = Math.max(this.start, Math.min(offset, this.end));
    for (const number of this.#memory.keys()) {
      if (number >= blockOf(this.start) && this.start < this.end) break;
      this.#memory.delete(number);
    }
    if (this.#ring !== undefined && (this.start === this.end || this.#memory.has(blockOf(this.start)))) {
      closeSync(this.#ring);
      this.#ring = undefined;
    }
  }

  #slot(number: number): number {
    return (number % this.#ringBlocks) * BLOCK;
  }

  #spill(number: number, block: Buffer): boolean {
    if (this.#ringBlocks === 0) return false;
    try {
      if (this.#ring === undefined) {
        // Unlinked at once, so that it goes with the host however that ends.
        const path = join(this.folder, `spill-${randomUUID()}`);
        this.#ring = openSync(path, "wx+", 0o600);
        unlinkSync(path);
      }
      return writeSync(this.#ring, block, 0, BLOCK, this.#slot(number)) === BLOCK;
    } catch {
      // A full or read-only disk: the block is lost, and the daemon is told of the gap when it reads.
      return false;
    }
  }
}
