import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Output } from "../../core/commands/output.js";
import { MarkerScanner } from "../../core/commands/shell/markers.js";
import { Veil } from "../../core/commands/shell/veil.js";
import { EMPTY_LINE, readInput } from "../../core/commands/typed-lines.js";
import { plainTerminal, written } from "../support/screen.js";
import { fuzz } from "./fuzz.js";
import { damaged } from "./mutation.js";
import { anyByte, bytesOf, cuts, inPieces, latin1, soup, utf8 } from "./streams.js";

describe("markers", () => {
  const START = "\x1b]6973;key;";
  const END = "\x1e\x07";
  const marker = fc.record({
    kind: fc.constantFrom("begin", "end", ""),
    fields: fc.array(soup("a;b", "\x07", "é\n", "\x1b]6973;"), { maxLength: 3 }),
  });
  const wireOf = (part) =>
    typeof part === "string" ? part : utf8(START + [part.kind, ...part.fields].join("\x1f") + END);
  /** All that a program can print without the key. */
  const keyless = soup(
    anyByte,
    "\x1b",
    "\x1b]6973;",
    "\x1b]6973;kez;",
    "\x1b]6973;keys;",
    "\x1b]6973;;",
    "end\x1f0",
    END,
  );

  /** Markers, and the text between them. */
  function scanned(wire: string, lengths = [wire.length]) {
    const scanner = new MarkerScanner("key");
    const pieces = [
      ...inPieces(bytesOf(wire), lengths).flatMap((piece) => scanner.scan(piece)),
      scanner.flush(),
    ];
    expect(pieces.reduce((sum, { length }) => sum + length, 0)).toBe(wire.length);
    const parts: unknown[] = [""];
    for (const piece of pieces) {
      if (Buffer.isBuffer(piece)) parts.push(parts.pop() + latin1(piece));
      else parts.push({ kind: piece.kind, fields: piece.fields }, "");
    }
    return parts;
  }
  const stream = fc
    .tuple(keyless, fc.array(fc.tuple(marker, keyless), { maxLength: 3 }))
    .map(([first, rest]) => [first, ...rest.flat()]);

  fuzz(
    "are found, none is forged without the key, and all else passes whole",
    { stream, cuts },
    ({ stream, cuts }) => {
      expect(scanned(stream.map(wireOf).join(""), cuts)).toEqual(stream);
    },
  );

  fuzz(
    "are found after one that was cut off",
    { cutOff: marker, at: fc.nat(), marker, cuts },
    ({ cutOff, at, marker, cuts }) => {
      const stump = wireOf(cutOff).slice(0, at % wireOf(cutOff).length);
      expect(scanned(stump + wireOf(marker), cuts)).toEqual([stump, marker, ""]);
    },
  );

  fuzz(
    "that are damaged are read alike, wherever the reads end",
    { wire: damaged(stream.map((parts) => parts.map(wireOf).join(""))), cuts },
    ({ wire, cuts }) => expect(scanned(wire, cuts)).toEqual(scanned(wire)),
  );

  test("that never end hold back no more than half a MiB", () => {
    const scanner = new MarkerScanner("key");
    for (const piece of inPieces(bytesOf(START + "x".repeat(2 ** 20)), [60_000])) scanner.scan(piece);
    expect(scanner.flush().length).toBeLessThanOrEqual(2 ** 19);
  });
});

// biome-ignore format: a list
const escapes = damaged(soup(
  "text", "\r\n", "\n", "\r", "\b", "\x07", "\x18", "\x1b", "\x1b[", "\x1b]", "\x1bP", "\x1b\\", "\x1b(", "\x1b[1;31m",
  "\x1b[K", "\x1b[2D", "\x1b[3C", "\x1b[2G", "\x1b[?2004h", "\x1b]0;agentd\x07", "0;", utf8("é"), utf8("😀"),
));

describe("a command's plain text", () => {
  function plain(wire: string, lengths = [wire.length]) {
    const output = new Output();
    for (const piece of inPieces(bytesOf(wire), lengths)) output.add(piece);
    return output.read().output;
  }

  fuzz(
    "does not depend on where the reads end, and has no control character",
    { escapes, cuts },
    ({ escapes, cuts }) => {
      const text = plain(escapes);
      expect(plain(escapes, cuts)).toBe(text);
      expect(text).not.toMatch(/[\0-\x08\x0b-\x1f\x7f]|\p{Surrogate}/u);
    },
    500,
  );

  test("leaves out a title that the next sequence ends, if the read ends in that one", () => {
    expect(plain("\x1b]0;title\x1b[1mok", [11, 9])).toBe("ok");
    expect(plain("\x1bP\x1b\x1b[1mok", [1])).toBe("ok");
  });

  test("keeps no character that two reads have half overwritten", () => {
    expect(plain(utf8("😀😀\rab"), [1])).toBe("ab😀");
  });

  // biome-ignore format: a list
  const drawing = soup(
    "abc", "x", utf8("é"), "\r", "\r\n", "\b", "\x1b[K", "\x1b[2K", "\x1b[0;32m", "\x1b]8;;link\x1b\\", "\x1b(B",
    fc.tuple(fc.nat(9), fc.constantFrom(..."CDG")).map(([count, letter]) => `\x1b[${count}${letter}`),
  );
  const terminal = plainTerminal(160, 20);
  const trimmed = (text: string) => text.replace(/ +$/gm, "").trimEnd();

  fuzz(
    "is what a terminal shows",
    { drawing, cuts },
    async ({ drawing, cuts }) => {
      terminal.write(bytesOf(`\x1b[H\x1b[2J${drawing}`));
      await written(terminal);
      const rows = Array.from({ length: 20 }, (_, row) =>
        terminal.buffer.active.getLine(row).translateToString(),
      );
      expect(trimmed(plain(drawing, cuts))).toBe(trimmed(rows.join("\n")));
    },
    60,
  );
});

fuzz("a veil hides and passes the same, wherever the reads end", { escapes, cuts }, ({ escapes, cuts }) => {
  function veiled(lengths: number[]) {
    const veil = new Veil(/agentd/);
    const passed = inPieces(bytesOf(escapes), lengths).map((piece) => veil.filter(piece));
    return { passed: latin1(...passed), hidden: latin1(veil.hidden) };
  }
  const whole = veiled([escapes.length]);
  expect(veiled(cuts)).toEqual(whole);
  expect(whole.passed).not.toContain("agentd");
});

fuzz(
  "every line that an agent enters is rated, however it is spread over inputs",
  { inputs: fc.array(soup("a", "b c", " ", "😀", "\x7f", "\x17", "\x15", "\r", "\x03"), { maxLength: 4 }) },
  ({ inputs }) => {
    const rated = [""];
    let line = EMPTY_LINE;
    let typed: string[] = [];
    for (const input of inputs) {
      const reading = readInput(line, input);
      line = reading.line;
      rated.push(...reading.commands);
      for (const key of input) {
        if (key === "\r") expect(rated).toContain(typed.join(""));
        if ("\r\x03\x15".includes(key)) typed = [];
        else if (key === "\x7f") typed.pop();
        else if (key === "\x17") typed = [...typed.join("").replace(/\S* *$/, "")];
        else typed.push(key);
      }
      expect(line.text).toBe(typed.join(""));
    }
  },
);

test("an input that would make a line's every part a command is refused", () => {
  expect(() => readInput(EMPTY_LINE, "a\x1b[A".repeat(5000))).toThrow("too many keys");
  expect(readInput(EMPTY_LINE, "a".repeat(5000) + "\x7f".repeat(5000)).line.text).toBe("");
});
