import { COLOURS } from "../../api/sequences.js";

/**
 * Plain text is output that can change nothing but the cursor's own line and the pen, and asks nothing:
 * characters, tabs, line ends, colours (SGR) and erasing in the line (EL). Logs are made of it.
 */

const [TAB, LF, CR, ESC] = [0x09, 0x0a, 0x0d, 0x1b];
const [BRACKET, SGR, EL] = [0x5b, 0x6d, 0x4b];
/** In UTF-8, the C1 controls are this byte and one under 0xa0. */
const C1_LEAD = 0xc2;
/** A state is where its five bits lie in a byte's `STEPS`. */
const [IN_TEXT, AFTER_ESC, IN_CSI, AFTER_LEAD, NOT_PLAIN] = [0, 5, 10, 15, 20];
/** High enough that the sum of four steps counts their line feeds. */
const ENDS_LINE = 27;

function stateAfter(state: number, byte: number): number {
  switch (state) {
    case IN_TEXT:
      if (byte === ESC) return AFTER_ESC;
      if (byte === C1_LEAD) return AFTER_LEAD;
      return byte >= 0x20 || byte === TAB || byte === CR || byte === LF ? IN_TEXT : NOT_PLAIN;
    case AFTER_ESC:
      return byte === BRACKET ? IN_CSI : NOT_PLAIN;
    case IN_CSI:
      if (byte === SGR || byte === EL) return IN_TEXT;
      return byte >= 0x30 && byte <= 0x3b ? IN_CSI : NOT_PLAIN;
    case AFTER_LEAD:
      return byte >= 0xa0 && byte < 0xc0 ? IN_TEXT : NOT_PLAIN;
    default:
      return NOT_PLAIN;
  }
}

/** For each byte, the next state from every state. A step is then one shift, with no branch to mispredict. */
const STEPS = Int32Array.from({ length: 256 }, (_, byte) =>
  [IN_TEXT, AFTER_ESC, IN_CSI, AFTER_LEAD, NOT_PLAIN].reduce(
    (steps, state) => steps | (stateAfter(state, byte) << state),
    Number(byte === LF) << ENDS_LINE,
  ),
);

const PEN_RESET = /\x1b\[0*(?:;[\d:;]*)?m/;
/** Where a log resets its pen at all, it has done so within this many bytes. */
const RECENT_BYTES = 1024;

/** Follows a stream for as long as it is plain text, wherever it is cut. */
export class PlainText {
  #state = IN_TEXT;

  /** Counts the line feeds in the next bytes. Undefined once the stream is not plain. */
  count(bytes: Uint8Array): number | undefined {
    // Every byte of a flood passes here. Local constants, and four bytes a turn, make it four times as fast.
    const [steps, endsLine, notPlain, length] = [STEPS, ENDS_LINE, NOT_PLAIN, bytes.length];
    const words = new DataView(bytes.buffer, bytes.byteOffset, length);
    let [state, lines, at] = [this.#state, 0, 0];
    for (; at + 4 <= length && state !== notPlain; at += 4) {
      const word = words.getInt32(at, true);
      const a = steps[word & 255] ?? 0;
      const b = steps[(word >> 8) & 255] ?? 0;
      const c = steps[(word >> 16) & 255] ?? 0;
      const d = steps[word >>> 24] ?? 0;
      state = (d >> (c >> (b >> (a >> state)))) & 31;
      lines += (a + b + c + d) >> endsLine;
    }
    for (const byte of bytes.subarray(at, at + 3)) {
      state = stateAfter(state, byte);
      if (byte === LF) lines++;
    }
    this.#state = state;
    return state === NOT_PLAIN ? undefined : lines;
  }
}

/** The fewest sequences that leave the pen as this text does. Each sets its part outright, so its last use is enough. */
export function penAfter(text: Buffer): Buffer {
  const recent = text.toString("latin1", Math.max(0, text.length - RECENT_BYTES));
  const pens = (PEN_RESET.test(recent) ? recent : text.toString("latin1")).match(COLOURS) ?? [];
  return Buffer.from([...new Set(pens.reverse())].reverse().join(""), "latin1");
}

/** Cuts the whole lines out of a piece of plain text. What is left ends with the same pen, in the same column. */
export function abridge(piece: Uint8Array): Uint8Array {
  const text = Buffer.from(piece.buffer, piece.byteOffset, piece.length);
  const [from, to] = [text.indexOf(LF) + 1, text.lastIndexOf("\r\n")];
  if (to <= from) return piece;
  const pen = penAfter(text.subarray(from, to));
  return Buffer.concat([text.subarray(0, from), pen, text.subarray(to)]);
}

/**
 * Cuts plain text of `lines` line feeds into a head up to its first line's end, whole lines, and a tail that
 * starts with a line's end. Undefined unless the head leaves `afterHead` line feeds, and the tail has `inTail`.
 */
export function cutAtLines(
  text: Buffer,
  lines: number,
  afterHead: number,
  inTail: number,
): Record<"head" | "middle" | "tail", Buffer> | undefined {
  const head = text.subarray(0, text.indexOf("\r\n") + 2);
  let to = text.length;
  for (let count = 0; count < inTail && to >= head.length; count++) to = text.lastIndexOf("\r\n", to - 1);
  if (to < head.length || lines - head.filter((byte) => byte === LF).length < afterHead) return undefined;
  return { head, middle: text.subarray(head.length, to), tail: text.subarray(to) };
}

/** The pieces, with `extra` after so many line feeds. */
export function insertAfterLines(
  pieces: readonly Uint8Array[],
  lines: number,
  extra: Uint8Array,
): Uint8Array[] {
  let left = lines;
  return pieces.flatMap((piece) => {
    for (let end = piece.indexOf(LF) + 1; end > 0 && left > 0; end = piece.indexOf(LF, end) + 1)
      if (--left === 0) return [piece.subarray(0, end), extra, piece.subarray(end)];
    return [piece];
  });
}
