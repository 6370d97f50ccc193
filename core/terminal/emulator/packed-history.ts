import type { LineList, RawLine } from "./internals.js";
import { type LineBlock, packLines, unpackLines } from "./line-block.js";

/**
 * Keeps the oldest lines of xterm.js's list packed, with a placeholder where each one stood. xterm.js drops
 * placeholders as it would the lines. If it reaches for one, it first gets every line back.
 */
export class PackedHistory {
  /** Oldest first. Their last lines are those that the list's first entries stand for. */
  readonly #blocks: LineBlock[] = [];
  readonly #entry: LineList["get"];
  readonly #placeholder: RawLine;
  #read: ((index: number) => RawLine | undefined) | undefined;

  constructor(
    readonly list: LineList,
    blank: RawLine,
    private readonly blockLines: number,
  ) {
    const [entry, recycle] = [list.get.bind(list), list.recycle.bind(list)];
    this.#entry = entry;
    this.#placeholder = blank;
    list.get = (index) => {
      const line = entry(index);
      if (line !== blank) return line;
      if (this.#read) return this.#read(index);
      this.unpack();
      return entry(index);
    };
    list.recycle = () => {
      const oldest = recycle();
      if (oldest !== blank) return oldest;
      const fresh = blank.clone();
      list.set(list.length - 1, fresh);
      return fresh;
    };
  }

  /** Packs the lines before `end`, in whole blocks. Gives how many that were. */
  pack(end: number): number {
    const { list, blockLines } = this;
    const start = this.#count();
    this.#blocks.splice(0, this.#blocks.length - Math.ceil(start / blockLines));
    let index = start;
    for (; index + blockLines <= end; index += blockLines) {
      const lines = Array.from({ length: blockLines }, (_, row) => this.#entry(index + row) ?? []).flat();
      this.#blocks.push(packLines(lines));
      for (let row = 0; row < blockLines; row++) list.set(index + row, this.#placeholder);
    }
    return index - start;
  }

  unpack(): void {
    const [count, read] = [this.#count(), this.#reader()];
    for (let index = 0; index < count; index++) this.list.set(index, read(index));
    this.#blocks.length = 0;
  }

  /** While `work` runs, the list gives passing copies of the packed lines, which stay packed. */
  reading<T>(work: () => T): T {
    this.#read = this.#reader();
    try {
      return work();
    } finally {
      this.#read = undefined;
    }
  }

  /** How many placeholders the list still starts with. */
  #count(): number {
    let [low, high] = [0, this.list.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#entry(middle) === this.#placeholder) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #reader(): (index: number) => RawLine | undefined {
    const { blockLines } = this;
    const dropped = this.#blocks.length * blockLines - this.#count();
    let open: { block: LineBlock; lines: RawLine[] } | undefined;
    return (index) => {
      const block = this.#blocks[Math.floor((dropped + index) / blockLines)];
      if (block && block !== open?.block) open = { block, lines: unpackLines(block, this.#placeholder) };
      return open?.lines[(dropped + index) % blockLines];
    };
  }
}
