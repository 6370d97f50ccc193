import type { Terminal } from "@xterm/xterm";
import type { Size } from "agentd/client";
import { isTouch } from "../state/device.js";
import { preferences } from "../state/preferences.js";

/** The stage's padding on each side, as in the style sheet, and the room for xterm.js's scrollbar. */
const PADDING_PX = 6;
const SCROLLBAR_PX = 14;
const SMALLEST_FONT = { touch: 7, desk: 9 };
const FONT_STEP = 0.5;
const LEAST: Size = { cols: 10, rows: 2 };
const MOST: Size = { cols: 1000, rows: 500 };

interface Extent {
  readonly width: number;
  readonly height: number;
}

export function screenOf(terminal: Terminal): HTMLElement | undefined {
  return terminal.element?.querySelector<HTMLElement>(".xterm-screen") ?? undefined;
}

export function rowHeightOf(terminal: Terminal): number {
  return Math.max(1, (screenOf(terminal)?.offsetHeight ?? 0) / terminal.rows);
}

/** How many rows of the screen there are, down to the last that has text. */
export function rowsInUse({ rows, buffer: { active } }: Terminal): number {
  let used = rows;
  while (
    used > 0 &&
    !active
      .getLine(active.baseY + used - 1)
      ?.translateToString()
      .trim()
  )
    used--;
  return used;
}

/**
 * Shows a terminal of any size in its stage: by a smaller font, and past that by panning.
 * A CSS transform would put xterm.js's selection and mouse reports in the wrong cells.
 */
export class Layout {
  /** By font size. Renderers round each in their own way, so they are measured and not worked out. */
  readonly #cells = new Map<number, Extent>();
  #measuredFor = "";
  #revealedAt = 0;

  constructor(
    private readonly terminal: Terminal,
    private readonly stage: HTMLElement,
  ) {}

  /** What fills the stage in the person's own font. Undefined while the stage is hidden. */
  get fitting(): Size | undefined {
    const [room, cell] = [this.#room, this.#cellAt(preferences.peek().fontSize)];
    const [cols, rows] = [Math.floor(room.width / cell.width), Math.floor(room.height / cell.height)];
    if (!(cols >= LEAST.cols && rows >= LEAST.rows && Number.isFinite(cols + rows))) return undefined;
    return { cols: Math.min(cols, MOST.cols), rows: Math.min(rows, MOST.rows) };
  }

  arrange({ shrinks }: { shrinks: boolean }): void {
    const { terminal } = this;
    const fontSize = shrinks ? this.#largestFont() : preferences.peek().fontSize;
    const width = this.#cellAt(fontSize).width * terminal.cols;
    terminal.options.fontSize = fontSize;
    terminal.element?.style.setProperty("min-width", `${Math.floor(width) + this.#scrollbar}px`);
    this.reveal();
  }

  /** Pans to the last rows in use, with the cursor in view. */
  reveal(): void {
    const { terminal, stage } = this;
    if (stage.scrollHeight <= stage.clientHeight) return;
    const [{ cursorY }, rowHeight] = [terminal.buffer.active, rowHeightOf(terminal)];
    const bottom = Math.max(rowsInUse(terminal), cursorY + 1) * rowHeight + 2 * PADDING_PX;
    stage.scrollTop = Math.min(bottom - stage.clientHeight, cursorY * rowHeight);
    this.#revealedAt = stage.scrollTop;
  }

  /** As `reveal`, unless the person has panned up. */
  follow(): void {
    if (this.stage.scrollTop >= this.#revealedAt - 1) this.reveal();
  }

  get #scrollbar(): number {
    return isTouch.peek() ? 0 : SCROLLBAR_PX;
  }

  get #room(): Extent {
    const { offsetWidth, offsetHeight } = this.stage;
    return { width: offsetWidth - 2 * PADDING_PX - this.#scrollbar, height: offsetHeight - 2 * PADDING_PX };
  }

  /** On a touch screen only the width counts, or the text would shrink whenever the keyboard came up. */
  #largestFont(): number {
    const { cols, rows } = this.terminal;
    const [room, own] = [this.#room, preferences.peek().fontSize];
    const smallest = Math.min(own, SMALLEST_FONT[isTouch.peek() ? "touch" : "desk"]);
    const scaleAt = (fontSize: number): number => {
      const { width, height } = this.#cellAt(fontSize);
      return Math.min(1, room.width / (width * cols), isTouch.peek() ? 1 : room.height / (height * rows));
    };
    let fontSize = Math.min(own, Math.max(smallest, Math.ceil(own * scaleAt(own))));
    while (fontSize > smallest && scaleAt(fontSize) < 1) fontSize -= FONT_STEP;
    return fontSize;
  }

  #cellAt(fontSize: number): Extent {
    const { terminal } = this;
    const screen = screenOf(terminal);
    const conditions = `${terminal.options.fontFamily} ${devicePixelRatio} ${!screen?.querySelector("canvas")}`;
    if (conditions !== this.#measuredFor) this.#cells.clear();
    this.#measuredFor = conditions;
    const known = this.#cells.get(fontSize);
    if (known) return known;
    const shown = terminal.options.fontSize;
    terminal.options.fontSize = fontSize;
    const cell = {
      width: (screen?.offsetWidth ?? 0) / terminal.cols,
      height: (screen?.offsetHeight ?? 0) / terminal.rows,
    };
    terminal.options.fontSize = shown;
    if (cell.width > 0) this.#cells.set(fontSize, cell);
    return cell;
  }
}
