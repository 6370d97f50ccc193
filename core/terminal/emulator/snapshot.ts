import type { Terminal } from "@xterm/headless";
import type { ExtraModes } from "./extra-modes.js";
import { type Grid, internalsOf, newCell, type Pen } from "./internals.js";
import { Painter } from "./painter.js";
import { RESET_PEN, selectPen } from "./pen.js";

const MOUSE_TRACKING = { none: 0, x10: 9, vt200: 1000, drag: 1002, any: 1003 };
const MOUSE_ENCODING = { DEFAULT: 0, SGR: 1006, SGR_PIXELS: 1016 };
const TAB_WIDTH = 8;

const moveTo = (x: number, y: number): string => `\x1b[${y + 1};${x + 1}H`;

/** The text that brings a freshly reset terminal of the same size to this one's state. Empty if it is in it. */
export function snapshotOf(terminal: Terminal, extras: ExtraModes, scrollback: number): string {
  const { cols, rows } = terminal;
  const { normal, alt, active } = internalsOf(terminal).buffers;
  const painter = new Painter(cols, newCell(terminal));

  let text = painter.grid(normal, Math.max(0, normal.ybase - scrollback), rows);
  text += extras.restoreKeyboard("normal") + tabStops(normal, cols);
  if (active === alt) {
    // Entering the alternate screen saves the cursor, and clears with the pen of that moment.
    text += scrollRegion(normal, rows) + saveCursor(normal, rows, "\x1b[?1049h");
    text += `\x1b[r\x1b[2J${painter.grid(alt, 0, rows)}`;
    text += extras.restoreKeyboard("alternate") + tabStops(alt, cols);
  }
  if (active.savedX > 0 || active.savedY > active.ybase || !active.savedCurAttrData.isAttributeDefault()) {
    text += saveCursor(active, rows, "\x1b7");
  }
  text += scrollRegion(active, rows);
  if (terminal.modes.originMode) text += "\x1b[?6h";
  if (text || active.x > 0 || active.y > 0) text += cursor(terminal, active);
  return text + pen(internalsOf(terminal)._inputHandler._curAttrData) + modes(terminal) + extras.restore();
}

function pen(current: Pen): string {
  return current.isAttributeDefault() ? "" : selectPen(current);
}

function scrollRegion({ scrollTop, scrollBottom }: Grid, rows: number): string {
  return scrollTop > 0 || scrollBottom < rows - 1 ? `\x1b[${scrollTop + 1};${scrollBottom + 1}r` : "";
}

function saveCursor(grid: Grid, rows: number, save: string): string {
  const y = Math.min(Math.max(grid.savedY - grid.ybase, 0), rows - 1);
  return moveTo(grid.savedX, y) + pen(grid.savedCurAttrData) + save + RESET_PEN;
}

function cursor(terminal: Terminal, grid: Grid): string {
  const { cols } = terminal;
  const y = grid.y - (terminal.modes.originMode ? grid.scrollTop : 0);
  const line = grid.lines.get(grid.ybase + grid.y);
  if (grid.x < cols || !line) return moveTo(grid.x, y);
  // A pending wrap comes back only by printing the last cell again.
  const x = line.getWidth(cols - 1) === 0 ? cols - 2 : cols - 1;
  const cell = line.loadCell(x, newCell(terminal));
  const chars = cell.getWidth() === cols - x ? cell.getChars() : "";
  return (chars ? moveTo(x, y) : moveTo(cols - 1, y)) + selectPen(cell) + (chars || " ") + RESET_PEN;
}

function tabStops(grid: Grid, cols: number): string {
  const columns = Array.from({ length: cols - 1 }, (_, index) => index + 1);
  if (columns.every((x) => Boolean(grid.tabs[x]) === (x % TAB_WIDTH === 0))) return "";
  return `\x1b[3g${columns.map((x) => (grid.tabs[x] ? `\x1b[${x + 1}G\x1bH` : "")).join("")}`;
}

function modes(terminal: Terminal): string {
  const { modes } = terminal;
  const { coreService, coreMouseService, _charsetService: charsets } = internalsOf(terminal);
  const on = [
    modes.applicationCursorKeysMode && 1,
    modes.reverseWraparoundMode && 45,
    modes.sendFocusMode && 1004,
    modes.bracketedPasteMode && 2004,
    MOUSE_TRACKING[modes.mouseTrackingMode],
    MOUSE_ENCODING[coreMouseService.activeEncoding],
  ];
  const drawsLines = (slot: number): boolean => charsets._charsets[slot]?.q === "─";
  return [
    ...on.map((mode) => mode && `\x1b[?${mode}h`),
    modes.applicationKeypadMode && "\x1b=",
    modes.insertMode && "\x1b[4h",
    terminal.options.convertEol && "\x1b[20h",
    !modes.wraparoundMode && "\x1b[?7l",
    coreService.isCursorHidden && "\x1b[?25l",
    drawsLines(0) && "\x1b(0",
    drawsLines(1) && "\x1b)0",
    charsets.glevel === 1 && "\x0e",
  ]
    .filter(Boolean)
    .join("");
}
