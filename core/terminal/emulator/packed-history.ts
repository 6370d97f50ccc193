import type { Grid, LineList, RawLine } from "./internals.js";
import { type LineBlock, packLines, unpackLines } from "./line-block.js";

type Reader = (index: number) => RawLine | undefined;

/**
 * Keeps the oldest lines of xterm.js's list packed, with a placeholder where each one stood. xterm.js drops
 * placeholders as it would the lines. If it reaches for one, it first gets every line back.
 */
export class PackedHistory {
  /** Oldest first. Their last lines are those that the list's first entries stand for. */
  #blocks: LineBlock[] = [];
  /** Makes the blocks that come before those. */
  #owed: (() => LineBlock[]) | undefined;
  #read: Reader | undefined;
  readonly #list: LineList;
  readonly #entry: Reader;

  constructor(
    readonly grid: Grid,
    private readonly placeholder: RawLine,
    readonly blockLines: number,
  ) {
    const list = grid.lines;
    const [entry, recycle] = [list.get.bind(list), list.recycle.bind(list)];
    this.#list = list;
    this.#entry = entry;
    list.get = (index) => {
      const line = entry(index);
      if (line !== placeholder) return line;
      if (this.#read) return this.#read(index);
      this.unpack();
      return entry(index);
    };
    list.recycle = () => {
      const oldest = recycle();
      if (oldest !== placeholder) return oldest;
      const fresh = placeholder.clone();
      list.set(list.length - 1, fresh);
      return fresh;
    };
  }

  /** Packs the history's loose lines, in whole blocks. Gives how many that were. */
  pack(): number {
    const { blockLines } = this;
    const start = this.#count();
    const { number, from } = this.#blockOf(0, start);
    if (from <= 0) this.#owed = undefined;
    this.#blocks.splice(0, number);

    let index = start;
    for (; index + blockLines <= this.grid.ybase; index += blockLines) {
      const lines = Array.from({ length: blockLines }, (_, row) => this.#entry(index + row) ?? []).flat();
      this.#blocks.push(packLines(lines));
      for (let row = 0; row < blockLines; row++) this.#list.set(index + row, this.placeholder);
    }
    return index - start;
  }

  unpack(): void {
    const [count, read] = [this.#count(), this.#reader()];
    for (let index = 0; index < count; index++) this.#list.set(index, read(index));
    this.#blocks = [];
    this.#owed = undefined;
  }

  /**
   * Fills the history and the screen with the last of the lines that `draw` will give, and leaves the cursor
   * on the very last. The caller must go on to scroll the screen away.
   */
  owe(draw: () => LineBlock[], rows: number): void {
    const list = this.#list;
    list.length = list.maxLength;
    for (let index = 0; index < list.length; index++) list.set(index, this.placeholder);
    this.grid.ybase = list.length - rows;
    this.grid.y = rows - 1;
    this.#blocks = [];
    this.#owed = draw;
  }

  /** Draws the lines that are owed. */
  repay(): void {
    this.#blocks.unshift(...(this.#owed?.() ?? []));
    this.#owed = undefined;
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
    let [low, high] = [0, this.#list.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#entry(middle) === this.placeholder) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The block that holds a line, and the index of its own first. That is past the line if the line is owed. */
  #blockOf(index: number, count: number): { number: number; from: number } {
    let [number, from] = [this.#blocks.length, count];
    while (number > 0 && from > index) from -= this.#blocks[--number]?.lines ?? 0;
    return { number, from };
  }

  #reader(): Reader {
    const count = this.#count();
    let open: { from: number; lines: RawLine[] } = { from: 0, lines: [] };
    return (index) => {
      if (index < open.from || index >= open.from + open.lines.length) {
        if (this.#blockOf(index, count).from > index) this.repay();
        const { number, from } = this.#blockOf(index, count);
        const block = this.#blocks[number];
        open = { from, lines: block ? unpackLines(block, this.placeholder) : [] };
      }
      return open.lines[index - open.from];
    };
  }
}
