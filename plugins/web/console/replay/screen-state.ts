import type { Terminal } from "@xterm/xterm";

/**
 * Copies a screen from one xterm.js to another, which its public API cannot do. The replay's test holds
 * a copied screen against the daemon's, and fails if an upgrade moves these parts.
 */

interface Cloneable {
  clone(): this;
}

interface Grid {
  readonly lines: { length: number; get(index: number): Cloneable; push(line: Cloneable): void };
  readonly savedCurAttrData: Cloneable;
  readonly tabs: object;
  readonly savedCharset: unknown;
  readonly x: number;
  readonly y: number;
  readonly savedX: number;
  readonly savedY: number;
  readonly scrollTop: number;
  readonly scrollBottom: number;
}

interface Internals {
  readonly buffers: { normal: Grid; alt: Grid; active: Grid; activateAltBuffer(): void };
  readonly _inputHandler: { _curAttrData: Cloneable; readonly _parser: { readonly currentState: number } };
  readonly _charsetService: { charset: unknown; glevel: number; _charsets: unknown[] };
  readonly coreService: { isCursorHidden: boolean; modes: object; decPrivateModes: object };
  readonly coreMouseService: { activeProtocol: string };
}

const internalsOf = (terminal: Terminal): Internals => Reflect.get(terminal, "_core");

/** Puts a copied screen on a terminal that has just been reset. */
export type Restore = (terminal: Terminal) => void;

function copyGrid(grid: Grid): (into: Grid) => void {
  const { x, y, savedX, savedY, scrollTop, scrollBottom, savedCharset } = grid;
  const lines = Array.from({ length: grid.lines.length }, (_, index) => grid.lines.get(index).clone());
  const [pen, tabs] = [grid.savedCurAttrData.clone(), { ...grid.tabs }];
  return (into) => {
    into.lines.length = 0;
    for (const line of lines) into.lines.push(line.clone());
    Object.assign(into, { x, y, savedX, savedY, scrollTop, scrollBottom, savedCharset });
    Object.assign(into, { savedCurAttrData: pen.clone(), tabs: { ...tabs } });
  };
}

/** For a terminal with no scrollback. Undefined in the middle of an escape sequence. */
export function copyScreen(source: Terminal): Restore | undefined {
  const { buffers, _inputHandler: input, _charsetService: charsets, coreService } = internalsOf(source);
  if (input._parser.currentState !== 0) return undefined;
  const { cols, rows } = source;
  const isAlternate = buffers.active === buffers.alt;
  const [normal, alt] = [copyGrid(buffers.normal), copyGrid(buffers.alt)];
  const pen = input._curAttrData.clone();
  const { charset, glevel } = charsets;
  const slots = [...charsets._charsets];
  const { isCursorHidden, modes, decPrivateModes } = coreService;
  const flags = structuredClone({ isCursorHidden, modes, decPrivateModes });
  return (terminal) => {
    const into = internalsOf(terminal);
    terminal.resize(cols, rows);
    if (isAlternate) into.buffers.activateAltBuffer();
    normal(into.buffers.normal);
    alt(into.buffers.alt);
    into._inputHandler._curAttrData = pen.clone();
    Object.assign(into._charsetService, { charset, glevel, _charsets: [...slots] });
    Object.assign(into.coreService, structuredClone(flags));
    terminal.refresh(0, rows - 1);
  };
}

/** Makes a terminal fit for output that is played out of order, and that nobody answers. */
export function tame(terminal: Terminal): void {
  const internals = internalsOf(terminal);
  // Palettes and links are kept outside the screen, so a seek would leave wrong ones behind.
  for (const code of [4, 8, 10, 11, 12]) terminal.parser.registerOscHandler(code, () => true);
  // A program that asked for the mouse would keep the person from selecting text.
  terminal.onWriteParsed(() => {
    if (terminal.modes.mouseTrackingMode !== "none") internals.coreMouseService.activeProtocol = "NONE";
  });
}
