import type { Terminal } from "@xterm/headless";
import { Emulator } from "./emulator.js";
import { internalsOf, type RawLine } from "./internals.js";
import { type LineBlock, packLines } from "./line-block.js";
import { takeShortPaths } from "./short-paths.js";

/** Notes all that the drawing of wrapping plain text depends on, and gives a function that sets another terminal to it. */
function mannerOf(terminal: Terminal): (other: Terminal) => void {
  const { _inputHandler, _charsetService, buffers } = internalsOf(terminal);
  const [pen, tabs] = [_inputHandler._curAttrData.clone(), { ...buffers.active.tabs }];
  const { charset } = _charsetService;
  const { insertMode } = terminal.modes;
  const { convertEol } = terminal.options;
  return (other) => {
    const internals = internalsOf(other);
    internals._inputHandler._curAttrData = pen;
    internals._charsetService.charset = charset;
    internals.buffers.active.tabs = tabs;
    internals.coreService.modes.insertMode = insertMode;
    other.options.convertEol = convertEol;
  };
}

/** Gives a function that draws plain text as the terminal would now, from the start of a line, and packs its rows. */
export function drawLater(terminal: Terminal, text: Uint8Array, blockLines: number): () => LineBlock[] {
  const { cols, rows } = terminal;
  const imitate = mannerOf(terminal);
  return () => {
    const emulator = new Emulator({ cols, rows }, 0);
    const internals = internalsOf(emulator.terminal);
    takeShortPaths(internals);
    imitate(emulator.terminal);

    const blocks: LineBlock[] = [];
    const drawn: RawLine[] = [];
    const grid = internals.buffers.active;
    const recycle = grid.lines.recycle.bind(grid.lines);
    grid.lines.recycle = () => {
      const oldest = recycle();
      if (drawn.push(oldest.clone()) === blockLines) blocks.push(packLines(drawn.splice(0)));
      return oldest;
    };
    emulator.write(text);
    for (let row = 0; row <= grid.y; row++) drawn.push(...[grid.lines.get(row) ?? []].flat());
    emulator.dispose();
    return [...blocks, packLines(drawn)];
  };
}
