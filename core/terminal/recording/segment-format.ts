import { crc32 } from "node:zlib";
import type { Size } from "../../api/size.js";
import { refuseNewer } from "../../store/stored-file.js";
import { advanceOf, type Change } from "../change.js";

/**
 * Format 2 of a recording's segment. Numbers are big-endian.
 *
 *   header   "agentdrc", u16 format, u16 cols, u16 rows, f64 offset of its first output byte
 *   record   u32 CRC-32 of the rest, u32 payload length, u8 kind, f64 Unix time in ms, payload
 *   payload  1 output: the bytes    2 resize: u16 cols, u16 rows    3 gap: f64 bytes lost, then the redraw
 *            4 edited output: f64 bytes that it stands for, then the bytes. Format 1 lacks only this kind.
 */

const MAGIC = "agentdrc";
const FORMAT = 2;
const HEADER_BYTES = 22;
const RECORD_HEAD_BYTES = 17;
const KINDS = { output: 1, resize: 2, gap: 3, edited: 4 } as const;

export interface SegmentHeader {
  readonly size: Size;
  readonly offset: number;
}

type Recorded = Change & { readonly at: number };

export interface Segment extends SegmentHeader {
  readonly records: Recorded[];
}

function encodeSize({ cols, rows }: Size): Buffer {
  return Buffer.of(cols >> 8, cols & 255, rows >> 8, rows & 255);
}

function decodeSize(bytes: Buffer): Size {
  return { cols: bytes.readUInt16BE(0), rows: bytes.readUInt16BE(2) };
}

function encodeNumber(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeDoubleBE(value);
  return bytes;
}

export function encodeHeader({ size, offset }: SegmentHeader): Uint8Array[] {
  return [Buffer.from(MAGIC), Buffer.of(0, FORMAT), encodeSize(size), encodeNumber(offset)];
}

export function encodeRecord(change: Change, at: number): Uint8Array[] {
  let payload: Uint8Array;
  if (change.kind === "output") payload = change.bytes;
  else if (change.kind === "resize") payload = encodeSize(change.size);
  else payload = Buffer.concat([encodeNumber(advanceOf(change)), change.bytes]);

  const head = Buffer.allocUnsafe(RECORD_HEAD_BYTES);
  head.writeUInt32BE(payload.length, 4);
  head.writeUInt8(KINDS[change.kind], 8);
  head.writeDoubleBE(at, 9);
  head.writeUInt32BE(crc32(payload, crc32(head.subarray(4))), 0);
  return [head, payload];
}

/** Reads a segment up to its first torn or damaged record. Undefined if even its header is torn. */
export function decodeSegment(file: Buffer): Segment | undefined {
  if (file.length < HEADER_BYTES || file.toString("latin1", 0, MAGIC.length) !== MAGIC) return undefined;
  const format = file.readUInt16BE(8);
  refuseNewer("this session's recording", format, FORMAT);

  const records: Recorded[] = [];
  for (let start = HEADER_BYTES; start + RECORD_HEAD_BYTES <= file.length; ) {
    const end = start + RECORD_HEAD_BYTES + file.readUInt32BE(start + 4);
    if (end > file.length || crc32(file.subarray(start + 4, end)) !== file.readUInt32BE(start)) break;
    const kind = file.readUInt8(start + 8);
    const at = file.readDoubleBE(start + 9);
    const bytes = file.subarray(start + RECORD_HEAD_BYTES, end);
    if (kind === KINDS.output) records.push({ kind: "output", at, bytes });
    if (kind === KINDS.resize) records.push({ kind: "resize", at, size: decodeSize(bytes) });
    if (kind === KINDS.gap)
      records.push({ kind: "gap", at, lostBytes: bytes.readDoubleBE(), bytes: bytes.subarray(8) });
    if (kind === KINDS.edited)
      records.push({ kind: "edited", at, length: bytes.readDoubleBE(), bytes: bytes.subarray(8) });
    start = end;
  }
  return { size: decodeSize(file.subarray(10)), offset: file.readDoubleBE(14), records };
}
