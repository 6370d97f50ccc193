import type { Cell, Grid, Line } from "./internals.js";
import { RESET_PEN, selectPen } from "./pen.js";

/** Writes a grid's cells as the text and sequences that draw them. It keeps track of the pen. */
export class Painter {
  #pen = RESET_PEN;
  #fg = 0;
  #bg = 0;

  constructor(
    private readonly cols: number,
    private readonly cell: Cell,
  ) {}

  /** Draws the lines from `first` on, starting at the top of a blank screen. It ends with the default pen. */
  grid(grid: Grid, first: number, rows: number): string {
    const isBlank = (line?: Line): boolean => !line || (!line.isWrapped && line.getNoBgTrimmedLength() === 0);
    let end = grid.ybase + rows;
    // Blank lines at the bottom matter only where they push others into the scrollback.
    if (first === grid.ybase) while (end > first && isBlank(grid.lines.get(end - 1))) end--;

    const parts: string[] = [];
    for (let index = first; index < end; index++) {
      const line = grid.lines.get(index);
      const next = index + 1 < end ? grid.lines.get(index + 1) : undefined;
      if (line)
        parts.push(this.#line(line, index > first && line.isWrapped, next?.isWrapped ? next : undefined));
      // The pen is reset first, as a line that scrolls in takes its background.
      if (next && !next.isWrapped) parts.push(`${this.#reset()}\r\n`);
    }
    return parts.join("") + this.#reset();
  }

  /** A wrap has no sequence of its own: it is made again by printing up to the edge, and on past it. */
  #line(line: Line, continues: boolean, continuedBy: Line | undefined): string {
    const { cols, cell } = this;
    let end = Math.min(Math.max(line.getNoBgTrimmedLength(), continues ? 1 : 0), cols);
    if (continuedBy) end = this.#wrappedEarly(line, continuedBy) ? cols - 1 : cols;

    // Joined, a line is one flat string. Added up, it would be a node for each cell for the collector to move.
    const parts: string[] = [];
    let text = "";
    let skipped = 0;
    for (let x = 0; x < end; ) {
      line.loadCell(x, cell);
      const width = cell.getWidth();
      // Half of a wide character, cut by the edge or by another character, cannot be drawn.
      const isWhole = width === 1 || (width === 2 && x + 1 < cols && line.getWidth(x + 1) === 0);
      const chars = isWhole ? cell.getChars() : "";
      x += chars ? width : 1;
      const mustPrint = (continues && x === 1) || (continuedBy !== undefined && x === end);
      if (!chars && !mustPrint && !continues && cell.isBgDefault()) {
        skipped++;
        continue;
      }
      if (skipped > 0) text += `\x1b[${skipped}C`;
      skipped = 0;
      const pen = this.#select(cell);
      if (pen) parts.push(text, pen);
      text = (pen ? "" : text) + (chars || (mustPrint ? " " : "\x1b[X\x1b[C"));
    }
    // A line that a wrap scrolled in has the background of the pen at that moment.
    parts.push(text, continues && end < cols ? `${this.#reset()}\x1b[K` : "");
    return parts.join("");
  }

  /** A wide character that does not fit leaves the last cell empty, with its own background. */
  #wrappedEarly(line: Line, next: Line): boolean {
    const { cols, cell } = this;
    const { bg } = next.loadCell(0, cell);
    if (cell.getWidth() !== 2 || next.getWidth(1) !== 0) return false;
    return line.loadCell(cols - 1, cell).getWidth() === 1 && !cell.getChars() && cell.bg === bg;
  }

  #select(cell: Cell): string {
    if (cell.fg === this.#fg && cell.bg === this.#bg && !cell.hasExtendedAttrs()) return "";
    this.#fg = cell.fg;
    this.#bg = cell.bg;
    return this.#use(selectPen(cell));
  }

  #reset(): string {
    this.#fg = 0;
    this.#bg = 0;
    return this.#use(RESET_PEN);
  }

  #use(pen: string): string {
    if (pen === this.#pen) return "";
    this.#pen = pen;
    return pen;
  }
}
