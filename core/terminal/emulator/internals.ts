import type { IBufferCell, IFunctionIdentifier, Terminal } from "@xterm/headless";

/**
 * The parts of xterm.js that its public API does not offer: a synchronous write, and the state that a
 * snapshot needs. The package is pinned, and the snapshot's property test fails if any of this moves.
 */

/** Colours and styles. Two pens that draw alike have equal `fg` and `bg`, but for the underline's shape. */
export interface Pen extends Omit<IBufferCell, "getWidth" | "getChars" | "getCode"> {
  readonly fg: number;
  readonly bg: number;
  hasExtendedAttrs(): number;
  getUnderlineStyle(): number;
}

export type Cell = Pen & IBufferCell;

export interface Line {
  readonly isWrapped: boolean;
  loadCell(x: number, into: Cell): Cell;
  getWidth(x: number): number;
  /** The length without the empty, uncoloured cells at its end. */
  getNoBgTrimmedLength(): number;
  translateToString(trimRight: boolean, from: number, to: number): string;
}

export interface Grid {
  readonly lines: { readonly length: number; get(index: number): Line | undefined };
  /** The index of the screen's first line; those before it are scrollback. */
  readonly ybase: number;
  /** Equal to the width while a wrap is pending. */
  readonly x: number;
  readonly y: number;
  readonly scrollTop: number;
  readonly scrollBottom: number;
  readonly savedX: number;
  readonly savedY: number;
  readonly savedCurAttrData: Pen;
  readonly tabs: Readonly<Record<number, boolean | undefined>>;
}

type Charset = Readonly<Record<string, string | undefined>> | undefined;

export interface Internals {
  readonly _inputHandler: { parse(bytes: Uint8Array): void; readonly _curAttrData: Pen };
  readonly _charsetService: { readonly glevel: number; readonly _charsets: readonly Charset[] };
  readonly buffers: { readonly normal: Grid; readonly alt: Grid; readonly active: Grid };
  readonly coreService: { readonly isCursorHidden: boolean };
  readonly coreMouseService: { readonly activeEncoding: "DEFAULT" | "SGR" | "SGR_PIXELS" };
  /** Unlike the public one, it hands over the parameters themselves rather than a copy. */
  registerCsiHandler(id: IFunctionIdentifier, handler: (params: { params: Int32Array }) => boolean): void;
}

export function internalsOf(terminal: Terminal): Internals {
  return Reflect.get(terminal, "_core");
}

export function newCell(terminal: Terminal): Cell {
  return terminal.buffer.normal.getNullCell() as Cell;
}
