import type { Size } from "../../api/size.js";
import type { ScreenText } from "../../api/terminal.js";
import { drawLater } from "./draw-later.js";
import { Emulator, type InputState, type Snapshot, type TextOptions } from "./emulator.js";
import { HeldText } from "./held-text.js";
import { emptyLine, type Internals, internalsOf } from "./internals.js";
import { PackedHistory } from "./packed-history.js";
import { abridge, cutAtLines, insertAfterLines, penAfter } from "./plain-text.js";
import { takeShortPaths } from "./short-paths.js";

/** xterm.js keeps a buffer of four times its largest write. */
const SLICE_BYTES = 4096;
const BLOCK_LINES = 64;
const ERASE_HISTORY = Buffer.from("\x1b[3J");
/** What may be held for each line that the terminal keeps. */
const HELD_PER_LINE = 1024;

/**
 * The emulator with shortcuts, none of which changes a result:
 *
 * - Plain text is held until somebody looks, so that lines which have scrolled away by then are never parsed.
 * - Of a flood's end, only the screen is drawn at once. The history is drawn when it is read, or at rest.
 * - History is kept packed.
 * - Simple text and colours take short paths through xterm.js.
 */
export class FastEmulator {
  readonly #emulator: Emulator;
  readonly #internals: Internals;
  #held: HeldText | undefined;
  #packed: PackedHistory | undefined;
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
    takeShortPaths(this.#internals);
  }

  /** Takes output, which it may keep, and gives the answers to the queries in it. */
  write(bytes: Uint8Array): string {
    if (this.#emulator.isScrollingText) this.#held ??= new HeldText();
    if (this.#held?.add(bytes)) {
      this.#shed(this.#held);
      return "";
    }
    this.#catchUp();
    const replies = this.#parse(bytes);
    this.spent(bytes);
    return replies;
  }

  resize(size: Size): void {
    this.#catchUp();
    this.#history.unpack();
    this.#emulator.resize(size);
  }

  snapshot(scrollback: number): Snapshot {
    this.#catchUp();
    return this.#history.reading(() => this.#emulator.snapshot(scrollback));
  }

  /** As a whole snapshot. What is held goes in as it is, unparsed. */
  checkpoint(): Snapshot {
    const isFlooded = this.#keepsHistory && this.#isFlooded;
    const { bytes, ...size } = this.#history.reading(() =>
      this.#emulator.snapshot(isFlooded ? 0 : this.scrollback),
    );
    const held = this.#held?.pieces ?? [];
    // Lines are missing between the drawn screen and the held text, which a longer history would show.
    const rest = isFlooded ? insertAfterLines(held, 2 * size.rows, ERASE_HISTORY) : held;
    return { ...size, bytes: Buffer.concat([bytes, ...rest]) };
  }

  text(options: TextOptions): ScreenText {
    this.#catchUp();
    return this.#history.reading(() => this.#emulator.text(options));
  }

  inputState(): InputState {
    this.#catchUp();
    return this.#emulator.inputState();
  }

  /** Packs the history that a flood left unpacked. */
  tidy(): void {
    this.#history.pack();
    this.#toPackAtOnce = 2 * this.scrollback;
  }

  /** Does all the work that it has put off, which leaves it at its smallest. */
  rest(): void {
    this.#catchUp();
    this.#history.repay();
    this.tidy();
  }

  dispose(): void {
    this.#emulator.dispose();
  }

  get #history(): PackedHistory {
    const { normal } = this.#internals.buffers;
    // A reset gives the terminal a new grid.
    if (this.#packed?.grid === normal) return this.#packed;
    const blockLines = Math.min(BLOCK_LINES, 1 + Math.floor(this.scrollback / 8));
    this.#packed = new PackedHistory(normal, emptyLine(this.#emulator.terminal), blockLines);
    return this.#packed;
  }

  get #keepsHistory(): boolean {
    const { active, normal } = this.#internals.buffers;
    return active === normal;
  }

  /** After this many line feeds nothing earlier is left: they reach the bottom, then replace every line. */
  get #depth(): number {
    return this.#emulator.terminal.rows + this.#internals.buffers.active.lines.maxLength;
  }

  get #isFlooded(): boolean {
    return this.#held !== undefined && this.#held.lines >= this.#depth;
  }

  /** Drops the lines that will have scrolled away, and parses what there is no room to hold. */
  #shed(held: HeldText): void {
    const depth = this.#depth;
    for (;;) {
      const isGone = held.laterLines >= depth;
      const piece = isGone || held.weight > depth * HELD_PER_LINE ? held.takeOldest() : undefined;
      if (!piece) return;
      this.#parse(isGone ? abridge(piece) : piece);
      this.spent(piece);
    }
  }

  #catchUp(): void {
    const [pieces, lines] = [this.#held?.pieces ?? [], this.#held?.lines ?? 0];
    const { terminal } = this.#emulator;
    // Without wrapping, what xterm.js makes of a wide character at the edge depends on where the text is cut.
    const isOwable = this.#keepsHistory && this.#isFlooded && terminal.modes.wraparoundMode;
    const parts = isOwable && cutAtLines(Buffer.concat(pieces), lines, this.#depth - 1, terminal.rows);
    this.#held = undefined;
    if (parts) {
      this.#parse(parts.head);
      const history = this.#history;
      history.owe(drawLater(terminal, parts.middle, history.blockLines), terminal.rows);
      this.#parse(Buffer.concat([penAfter(parts.middle), parts.tail]));
    } else for (const piece of pieces) this.#parse(piece);
    for (const piece of pieces) this.spent(piece);
  }

  #parse(bytes: Uint8Array): string {
    let replies = "";
    for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
      replies += this.#emulator.write(bytes.subarray(at, at + SLICE_BYTES));
      if (this.#toPackAtOnce > 0) this.#toPackAtOnce -= this.#history.pack();
    }
    return replies;
  }
}
