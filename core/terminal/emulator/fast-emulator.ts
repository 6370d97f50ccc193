import type { Size } from "../../api/size.js";
import type { ScreenText } from "../../api/terminal.js";
import { Emulator, type InputState, type Snapshot, type TextOptions } from "./emulator.js";
import { emptyLine, type Internals, internalsOf } from "./internals.js";
import { PackedHistory } from "./packed-history.js";
import { abridge, PlainText } from "./plain-text.js";
import { dispatchQuickly, printQuickly } from "./short-paths.js";

/** xterm.js keeps a buffer of four times its largest write. */
const SLICE_BYTES = 4096;
const BLOCK_LINES = 64;
/** What may be held for each line that the terminal keeps, and what a piece costs beyond its bytes. */
const HELD_PER_LINE = 1024;
const PIECE_WEIGHT = 256;

interface Piece {
  readonly bytes: Uint8Array;
  readonly lines: number;
}

/**
 * The emulator with three shortcuts, none of which changes a result. Plain text is held until somebody looks,
 * so that the lines which have scrolled away by then are never parsed. Simple text and colours take
 * short paths. And history is kept packed.
 */
export class FastEmulator {
  readonly #emulator: Emulator;
  readonly #internals: Internals;
  #plain = new PlainText();
  #held: Piece[] = [];
  #heldLines = 0;
  #heldWeight = 0;
  #history: PackedHistory | undefined;
  /** Lines that are packed at once are freed at once. Past this many it is a flood, which would throw them away. */
  #toPackAtOnce: number;

  constructor(
    size: Size,
    private readonly scrollback: number,
    /** Called with each piece of output once it is no longer needed. */
    private readonly spent: (bytes: Uint8Array) => void = () => {},
  ) {
    this.#emulator = new Emulator(size, scrollback);
    this.#internals = internalsOf(this.#emulator.terminal);
    this.#toPackAtOnce = 2 * scrollback;
    printQuickly(this.#internals);
    dispatchQuickly(this.#internals);
  }

  /** Takes output, which it may keep, and gives the answers to the queries in it. */
  write(bytes: Uint8Array): string {
    const mayHold = this.#held.length > 0 || this.#emulator.isScrollingText;
    const lines = mayHold ? this.#plain.count(bytes) : undefined;
    if (lines === undefined) {
      this.catchUp();
      return this.#spend(bytes);
    }
    this.#held.push({ bytes, lines });
    this.#heldLines += lines;
    this.#heldWeight += bytes.length + PIECE_WEIGHT;
    for (let oldest = this.#held[0]; oldest; oldest = this.#held[0]) {
      const isGone = this.#heldLines - oldest.lines >= this.#depth;
      if (!isGone && this.#heldWeight <= this.#depth * HELD_PER_LINE) break;
      this.#held.shift();
      this.#heldLines -= oldest.lines;
      this.#heldWeight -= oldest.bytes.length + PIECE_WEIGHT;
      if (isGone) this.#toPackAtOnce = 0;
      this.#spend(oldest.bytes, isGone ? abridge(oldest.bytes) : oldest.bytes);
    }
    if (this.#held.length === 0) this.catchUp();
    return "";
  }

  resize(size: Size): void {
    this.catchUp();
    this.#history?.unpack();
    this.#emulator.resize(size);
  }

  snapshot(scrollback: number): Snapshot {
    this.catchUp();
    return this.#reading(() => this.#emulator.snapshot(scrollback));
  }

  /** As a whole snapshot, for a terminal with this one's scrollback. What is held goes in as it is, unparsed. */
  checkpoint(): Snapshot {
    const { active, normal } = this.#internals.buffers;
    const scrollback = active === normal && this.#heldLines >= this.#depth ? 0 : this.scrollback;
    const { bytes, ...size } = this.#reading(() => this.#emulator.snapshot(scrollback));
    return { ...size, bytes: Buffer.concat([bytes, ...this.#held.map((piece) => piece.bytes)]) };
  }

  text(options: TextOptions): ScreenText {
    this.catchUp();
    return this.#reading(() => this.#emulator.text(options));
  }

  inputState(): InputState {
    this.catchUp();
    return this.#emulator.inputState();
  }

  /** Parses what is held. */
  catchUp(): void {
    const held = this.#held;
    this.#plain = new PlainText();
    this.#held = [];
    this.#heldLines = 0;
    this.#heldWeight = 0;
    for (const { bytes } of held) this.#spend(bytes);
  }

  /** Packs the history that a flood left unpacked. */
  tidy(): void {
    this.#pack();
    this.#toPackAtOnce = 2 * this.scrollback;
  }

  dispose(): void {
    this.#emulator.dispose();
  }

  /** After this many line feeds nothing earlier is left: they reach the bottom, then replace every line. */
  get #depth(): number {
    return this.scrollback + 2 * this.#emulator.terminal.rows;
  }

  /** Parses a piece, or the bytes that stand for it. */
  #spend(piece: Uint8Array, bytes = piece): string {
    let replies = "";
    for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
      replies += this.#emulator.write(bytes.subarray(at, at + SLICE_BYTES));
      if (this.#toPackAtOnce > 0) this.#pack();
    }
    this.spent(piece);
    return replies;
  }

  #pack(): void {
    const { lines, ybase } = this.#internals.buffers.normal;
    // A reset gives the terminal a new list.
    if (this.#history?.list !== lines) this.#history = undefined;
    if (ybase === 0) return;
    const blockLines = Math.min(BLOCK_LINES, Math.ceil(this.scrollback / 8));
    this.#history ??= new PackedHistory(lines, emptyLine(this.#emulator.terminal), blockLines);
    this.#toPackAtOnce -= this.#history.pack(ybase);
  }

  #reading<T>(work: () => T): T {
    return this.#history ? this.#history.reading(work) : work();
  }
}
