import { deflateRawSync, inflateRawSync } from "node:zlib";
import { CELL_WORDS, NARROW, type RawLine } from "./internals.js";

/**
 * A line is u8 wrapped and u16 cells, then steps until its cells are filled. It never leaves the process.
 *
 *   32 to 127   a cell with that character      PEN u32 u32   the foreground and background from here on
 *   CELL u32    a cell with any other content   REST u32      that content in all the remaining cells
 */
const [PEN, CELL, REST] = [0, 1, 2];
const LONGEST_CELL = 14;

type Extras = Pick<RawLine, "_combined" | "_extendedAttrs">;

/** Lines of history, at about a thirtieth of their size in xterm.js. */
export interface LineBlock {
  readonly lines: number;
  /** Deflated. A string, as the garbage collector can move those together and give the freed pages back. */
  readonly cells: string;
  /** By line, for the few with combining characters, underlines or links. */
  readonly extras: ReadonlyMap<number, Extras> | undefined;
}

let scratch = new DataView(new ArrayBuffer(0));

function isEmpty(record: object): boolean {
  for (const _ in record) return false;
  return true;
}

/** Gives the position after the line. */
function writeLine(out: DataView, start: number, { _data: words, length, isWrapped }: RawLine): number {
  out.setUint8(start, Number(isWrapped));
  out.setUint16(start + 1, length);
  let rest = (length - 1) * CELL_WORDS;
  for (let word = rest - 1; word >= 0 && words[word] === words[word + CELL_WORDS]; word--) {
    if (word % CELL_WORDS === 0) rest = word;
  }

  let [at, fg, bg] = [start + 3, 0, 0];
  for (let word = 0; word <= rest; word += CELL_WORDS) {
    if (words[word + 1] !== fg || words[word + 2] !== bg) {
      fg = words[word + 1] ?? 0;
      bg = words[word + 2] ?? 0;
      out.setUint8(at, PEN);
      out.setUint32(at + 1, fg);
      out.setUint32(at + 5, bg);
      at += 9;
    }
    const content = words[word] ?? 0;
    if (word < rest && content >= NARROW + 32 && content < NARROW + 128) out.setUint8(at++, content - NARROW);
    else {
      out.setUint8(at, word < rest ? CELL : REST);
      out.setUint32(at + 1, content);
      at += 5;
    }
  }
  return at;
}

function readLine(input: DataView, start: number, line: RawLine): number {
  line.isWrapped = input.getUint8(start) === 1;
  line.length = input.getUint16(start + 1);
  const words = new Uint32Array(line.length * CELL_WORDS);
  line._data = words;

  let [at, fg, bg] = [start + 3, 0, 0];
  for (let word = 0; word < words.length; ) {
    const step = input.getUint8(at++);
    if (step === PEN) {
      fg = input.getUint32(at);
      bg = input.getUint32(at + 4);
      at += 8;
      continue;
    }
    const content = step > REST ? NARROW + step : input.getUint32(at);
    if (step <= REST) at += 4;
    do {
      words[word++] = content;
      words[word++] = fg;
      words[word++] = bg;
    } while (step === REST && word < words.length);
  }
  return at;
}

export function packLines(lines: readonly RawLine[]): LineBlock {
  const room = lines.reduce((sum, line) => sum + (line.length + 1) * LONGEST_CELL, 0);
  if (scratch.byteLength < room) scratch = new DataView(new ArrayBuffer(room));
  const extras = new Map<number, Extras>();
  let at = 0;
  for (const [index, line] of lines.entries()) {
    at = writeLine(scratch, at, line);
    const { _combined, _extendedAttrs } = line;
    if (!isEmpty(_combined) || !isEmpty(_extendedAttrs)) extras.set(index, { _combined, _extendedAttrs });
  }
  const cells = deflateRawSync(new Uint8Array(scratch.buffer, 0, at), { level: 1 }).toString("latin1");
  return { lines: lines.length, cells, extras: extras.size > 0 ? extras : undefined };
}

/** Gives the lines back exactly, each in a copy of `blank`. */
export function unpackLines({ cells, extras }: LineBlock, blank: RawLine): RawLine[] {
  const bytes = inflateRawSync(Buffer.from(cells, "latin1"));
  const input = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const lines: RawLine[] = [];
  for (let at = 0; at < bytes.length; ) {
    const line = Object.assign(blank.clone(), extras?.get(lines.length));
    at = readLine(input, at, line);
    lines.push(line);
  }
  return lines;
}
