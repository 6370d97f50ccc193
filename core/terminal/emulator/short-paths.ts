import { CELL_WORDS, type Internals, NARROW, WIDTH_SHIFT } from "./internals.js";

/** What xterm.js remembers of a narrow character, for a combining one that may follow. */
const AFTER_NARROW = 1 << 1;

/** Draws the text and gives true, if it is narrow characters that fit in the row and touch no wide one. */
function printSimple(internals: Internals, text: Uint32Array, start: number, end: number): boolean {
  const { _inputHandler: handler, _charsetService: charsets, coreService, unicodeService } = internals;
  const { _activeBuffer: grid, _curAttrData: pen } = handler;
  if (charsets.charset || coreService.modes.insertMode || pen.hasExtendedAttrs()) return false;
  const line = grid.lines.get(grid.ybase + grid.y);
  const from = grid.x;
  const to = from + end - start;
  if (!line || to > Math.min(line.length, handler._bufferService.cols)) return false;
  const words = line._data;
  if (from > 0 && (words[(from - 1) * CELL_WORDS] ?? 0) >> WIDTH_SHIFT === 2) return false;
  if (to < line.length && (words[to * CELL_WORDS] ?? 0) >> WIDTH_SHIFT === 0) return false;
  for (let at = start; at < end; at++) {
    const code = text[at] ?? 0;
    if (code >= 0x7f && unicodeService.wcwidth(code) !== 1) return false;
  }

  const { fg, bg } = pen;
  for (let at = start, word = from * CELL_WORDS; at < end; at++) {
    words[word++] = (text[at] ?? 0) | NARROW;
    words[word++] = fg;
    words[word++] = bg;
  }
  grid.x = to;
  handler._parser.precedingJoinState = AFTER_NARROW;
  return true;
}

/** xterm.js weighs wrapping, joining and links for each character. Most text needs none of that. */
function printQuickly(internals: Internals): void {
  const handler = internals._inputHandler;
  const { print } = handler;
  handler.print = (text, start, end) => {
    if (!printSimple(internals, text, start, end)) print.call(handler, text, start, end);
  };
}

/**
 * xterm.js finds a sequence's handlers in a sparse table, which V8 hashes into. The common sequences have
 * small keys, so an array in front of the table answers for them.
 */
function dispatchQuickly({ _inputHandler: { _parser: parser } }: Internals): void {
  const table = parser._csiHandlers;
  const common = Array.from({ length: 128 }, (_, key) => table[key]);
  parser._csiHandlers = Object.setPrototypeOf(common, table);
}

/** Call this once all handlers are registered. */
export function takeShortPaths(internals: Internals): void {
  printQuickly(internals);
  dispatchQuickly(internals);
}
