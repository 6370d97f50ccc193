import unicode11 from "@xterm/addon-unicode11";
import headless, { type Terminal } from "@xterm/headless";
import type { Size } from "../../api/size.js";
import type { ScreenText } from "../../api/terminal.js";
import { answerColourQueries } from "./colour-queries.js";
import { ExtraModes } from "./extra-modes.js";
import { guardAgainstFaults, resizeSafely } from "./guards.js";
import { type Internals, internalsOf } from "./internals.js";
import { snapshotOf } from "./snapshot.js";
import { NOTHING, UnfinishedSequence, unfinishedCharacter } from "./unfinished.js";

/** Where typed input would land. */
export interface InputState {
  readonly applicationCursor: boolean;
  /** Line editors turn this on while they read a line. */
  readonly bracketedPaste: boolean;
  readonly alternateScreen: boolean;
  readonly column: number;
  /** The cursor's line up to the cursor, with the rows that it wrapped from. */
  readonly line: string;
}

export interface TextOptions {
  /** Lines of history to put before the screen. */
  readonly scrollback: number;
  /** Join the lines that the terminal wrapped. */
  readonly unwrap: boolean;
}

/** Bytes that redraw a terminal of this size from its reset state. */
export interface Snapshot extends Size {
  readonly bytes: Uint8Array;
}

/** A terminal with no display: it follows a session's output, and answers its queries. */
export class Emulator {
  readonly terminal: Terminal;
  readonly #internals: Internals;
  readonly #extras: ExtraModes;
  readonly #sequence = new UnfinishedSequence();
  /** Kept from xterm.js, which drops some characters that arrive in two pieces. */
  #character = NOTHING;
  #replies = "";

  constructor({ cols, rows }: Size, scrollback: number) {
    this.terminal = new headless.Terminal({
      cols,
      rows,
      scrollback,
      allowProposedApi: true,
      logLevel: "off",
      windowOptions: { getWinSizeChars: true, pushTitle: true, popTitle: true },
    });
    this.terminal.loadAddon(new unicode11.Unicode11Addon());
    this.terminal.unicode.activeVersion = "11";
    this.#internals = internalsOf(this.terminal);
    this.#extras = new ExtraModes(this.terminal);

    const reply = (text: string): void => {
      this.#replies += text;
    };
    this.terminal.onData(reply);
    answerColourQueries(this.terminal, reply);
    guardAgainstFaults(this.terminal);
  }

  /** Whether text that came now would be drawn as text, and would scroll the whole screen. */
  get isScrollingText(): boolean {
    const { scrollTop, scrollBottom } = this.#internals.buffers.active;
    const isBetweenSequences = this.#internals._inputHandler._parser.currentState === 0;
    const isWholeScreen = scrollTop === 0 && scrollBottom === this.terminal.rows - 1;
    return isBetweenSequences && this.#character.length === 0 && isWholeScreen;
  }

  /** Takes output, and gives the answers to the queries in it. */
  write(output: Uint8Array): string {
    const bytes = this.#character.length > 0 ? Buffer.concat([this.#character, output]) : output;
    const whole = bytes.subarray(0, bytes.length - unfinishedCharacter(bytes));
    this.#character = Uint8Array.from(bytes.subarray(whole.length));
    this.#replies = "";
    this.#sequence.follow(whole);
    this.#internals._inputHandler.parse(whole);
    return this.#replies;
  }

  resize({ cols, rows }: Size): void {
    resizeSafely(this.terminal, cols, rows);
  }

  /** It ends with what has arrived of an unfinished sequence or character, so live output can follow it. */
  snapshot(scrollback: number): Snapshot {
    const { cols, rows } = this.terminal;
    const drawn = Buffer.from(snapshotOf(this.terminal, this.#extras, scrollback));
    return { cols, rows, bytes: Buffer.concat([drawn, this.#sequence.bytes, this.#character]) };
  }

  text({ scrollback, unwrap }: TextOptions): ScreenText {
    const { cols, rows } = this.terminal;
    const grid = this.#internals.buffers.active;
    const first = Math.max(0, grid.ybase - scrollback);
    let text = "";
    let breaks = 0;
    for (let index = first; index < grid.ybase + rows; index++) {
      const line = grid.lines.get(index);
      if (index > first && !(unwrap && line?.isWrapped)) breaks++;
      const row = line?.translateToString(true, 0, cols);
      if (!row) continue;
      // xterm.js adds a row up cell by cell. Joining flattens that, while its parts are still cheap to collect.
      text += ["\n".repeat(breaks), row].join("");
      breaks = 0;
    }
    const cursor = {
      x: Math.min(grid.x, cols - 1),
      y: grid.y,
      visible: !this.#internals.coreService.isCursorHidden,
    };
    return { text, cursor, cols, rows, title: this.#extras.title };
  }

  inputState(): InputState {
    const { modes, buffer, cols } = this.terminal;
    const grid = this.#internals.buffers.active;
    let row = grid.ybase + grid.y;
    let line = grid.lines.get(row)?.translateToString(false, 0, grid.x) ?? "";
    while (row > grid.ybase && grid.lines.get(row)?.isWrapped)
      line = (grid.lines.get(--row)?.translateToString(false, 0, cols) ?? "") + line;
    return {
      applicationCursor: modes.applicationCursorKeysMode,
      bracketedPaste: modes.bracketedPasteMode,
      alternateScreen: buffer.active.type === "alternate",
      column: grid.x,
      line,
    };
  }

  dispose(): void {
    this.terminal.dispose();
  }
}
