import type { IBufferCell, IFunctionIdentifier, Terminal } from "@xterm/headless";

/**
 * The parts of xterm.js that its public API does not offer: a synchronous write, the state that a
 * snapshot needs, and the lines' storage. The package is pinned, and property tests fail if any of this moves.
 */

/** Colours and styles. Two pens that draw alike have equal `fg` and `bg`, but for the underline's shape. */
export interface Pen extends Omit<IBufferCell, "getWidth" | "getChars" | "getCode"> {
  readonly fg: number;
  readonly bg: number;
  clone(): Pen;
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

/** A line's `_data` has three words for a cell: content, foreground and background. */
export const CELL_WORDS = 3;
/** A cell's content is its code point, and its width in columns from this bit up. */
export const WIDTH_SHIFT = 22;
export const NARROW = 1 << WIDTH_SHIFT;

/** A line with its storage. */
export interface RawLine extends Line {
  isWrapped: boolean;
  length: number;
  _data: Uint32Array;
  _combined: Record<number, string>;
  _extendedAttrs: Record<number, unknown>;
  clone(): RawLine;
}

/** A ring of lines, oldest first. */
export interface LineList {
  length: number;
  readonly maxLength: number;
  get(index: number): RawLine | undefined;
  set(index: number, line: RawLine | undefined): void;
  /** Makes the oldest line the newest, for the caller to overwrite. */
  recycle(): RawLine;
}

export interface Grid {
  readonly lines: LineList;
  /** The index of the screen's first line; those before it are scrollback. */
  ybase: number;
  /** Equal to the width while a wrap is pending. */
  x: number;
  y: number;
  readonly scrollTop: number;
  readonly scrollBottom: number;
  readonly savedX: number;
  readonly savedY: number;
  readonly savedCurAttrData: Pen;
  tabs: Readonly<Record<number, boolean | undefined>>;
  getBlankLine(): RawLine;
}

type Charset = Readonly<Record<string, string | undefined>> | undefined;

export interface Internals {
  readonly _inputHandler: {
    parse(bytes: Uint8Array): void;
    print(text: Uint32Array, start: number, end: number): void;
    _curAttrData: Pen;
    readonly _activeBuffer: Grid;
    readonly _bufferService: { readonly cols: number };
    /** The state is 0 outside any sequence. */
    readonly _parser: {
      readonly currentState: number;
      precedingJoinState: number;
      _csiHandlers: Record<number, unknown>;
    };
  };
  readonly _charsetService: {
    charset: Charset;
    readonly glevel: number;
    readonly _charsets: readonly Charset[];
  };
  readonly buffers: { readonly normal: Grid; readonly alt: Grid; readonly active: Grid };
  readonly coreService: {
    readonly isCursorHidden: boolean;
    readonly modes: { insertMode: boolean };
  };
  readonly unicodeService: { wcwidth(code: number): number };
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

/** A line of no cells, which is cheap to copy. */
export function emptyLine(terminal: Terminal): RawLine {
  const line = internalsOf(terminal).buffers.normal.getBlankLine();
  return Object.assign(line, { length: 0, _data: new Uint32Array(0) });
}
