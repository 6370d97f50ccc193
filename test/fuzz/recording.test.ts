import { crc32 } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { asciicastOf } from "../../core/terminal/recording/asciicast.js";
import { decodeSegment, encodeHeader, encodeRecord } from "../../core/terminal/recording/segment-format.js";
import { readCast } from "../../plugins/web/console/replay/cast.js";
import { fuzz } from "./fuzz.js";
import { damaged } from "./mutation.js";
import { anyByte, bigEndian, bytesOf, cuts, inPieces, latin1, soup } from "./streams.js";

describe("a segment", () => {
  const bytes = soup(anyByte).map(bytesOf);
  const size = fc.record({ cols: fc.nat(1000), rows: fc.nat(500) });
  const at = fc.maxSafeNat();
  const records = fc.array(
    fc.oneof(
      fc.record({ kind: fc.constant("output"), at, bytes }),
      fc.record({ kind: fc.constant("resize"), at, size }),
      fc.record({ kind: fc.constant("gap"), at, bytes, lostBytes: fc.maxSafeNat() }),
      fc.record({ kind: fc.constant("edited"), at, bytes, length: fc.maxSafeNat() }),
    ),
    { maxLength: 6 },
  );
  const header = { size: { cols: 80, rows: 24 }, offset: 7 };

  // Format 2 as its description has it, which files on disk rely on.
  const f64 = (value: number) => latin1(Buffer.from(Float64Array.of(value).buffer).reverse());
  const sizeOf = ({ cols, rows }) => bigEndian(cols, 2) + bigEndian(rows, 2);
  const HEADER = `agentdrc\0\x02${sizeOf(header.size)}${f64(header.offset)}`;
  function written({ kind, at, bytes, size, lostBytes, length = lostBytes }) {
    const payload = size ? sizeOf(size) : (length === undefined ? "" : f64(length)) + latin1(bytes);
    const number = ["output", "resize", "gap", "edited"].indexOf(kind) + 1;
    const rest = bigEndian(payload.length, 4) + bigEndian(number, 1) + f64(at) + payload;
    return bigEndian(crc32(bytesOf(rest)), 4) + rest;
  }

  fuzz(
    "is written as its format says, and read back",
    { records },
    ({ records }) => {
      const file = Buffer.concat([
        ...encodeHeader(header),
        ...records.flatMap((record) => encodeRecord(record, record.at)),
      ]);
      expect(latin1(file)).toBe(HEADER + records.map(written).join(""));
      expect(decodeSegment(file)).toEqual({ ...header, records });
    },
    100,
  );

  fuzz(
    "gives every record before the point where it is torn or damaged, and no other",
    { records, where: fc.nat(), flip: fc.integer({ min: 1, max: 255 }), isTorn: fc.boolean() },
    ({ records, where, flip, isTorn }) => {
      const body = bytesOf(records.map(written).join(""));
      const fault = where % (body.length || 1);
      body[fault] ^= flip;
      const whole = records.filter(
        (_, at) =>
          records
            .slice(0, at + 1)
            .map(written)
            .join("").length <= fault,
      );
      const file = Buffer.concat([bytesOf(HEADER), isTorn ? body.subarray(0, fault) : body]);
      expect(decodeSegment(file).records).toEqual(whole);
    },
  );

  test("of a newer format is refused", () => {
    expect(() => decodeSegment(bytesOf(HEADER.replace("\x02", "\x63")))).toThrow("format 99");
  });

  fuzz(
    "that is damaged anywhere has no record made up, and is refused only as a newer one",
    { file: damaged(records.map((all) => HEADER + all.map(written).join(""))) },
    ({ file }) => {
      const read = () => decodeSegment(bytesOf(file))?.records ?? [];
      const isNewer =
        file.startsWith("agentdrc") && file.length >= HEADER.length && file.slice(8, 10) > "\0\x02";
      if (isNewer) expect(read).toThrow("reads up to");
      else for (const record of read()) expect(file).toContain(written(record));
    },
  );
});

fuzz(
  "the console reads from a cast the text that was recorded, wherever records and reads cut it",
  { text: soup("\ufeff", "é", "😀", "\r\n", "\u2028", "\x1b[1m", "\0", '"', "\\"), recorded: cuts, cuts },
  async ({ text, recorded, cuts }) => {
    const size = { cols: 80, rows: 24 };
    const records = inPieces(Buffer.from(text), recorded).map((bytes, at) => ({
      kind: "output",
      bytes,
      at: at * 10,
    }));
    const recording = { numbers: [1], read: () => ({ size, offset: 0, records }) };
    let file = "";
    for await (const chunk of asciicastOf(recording, { size, startedAt: 0, title: text, outputBytes: 0 }))
      file += chunk;
    const { events } = await readCast(inPieces(Buffer.from(file), cuts), () => {});
    expect(events.map((event) => event.text).join("")).toBe(text);
  },
  60,
);
