import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Emulator } from "../../../core/terminal/emulator/emulator.js";
import { FastEmulator } from "../../../core/terminal/emulator/fast-emulator.js";
import { abridge, PlainText } from "../../../core/terminal/emulator/plain-text.js";
import { times } from "../../support/scale.js";

const joined = (piece: fc.Arbitrary<string>, maxLength: number) =>
  fc.array(piece, { maxLength, size: "max" }).map((all) => all.join(""));
/** Streams are built as strings of bytes, so that they can hold broken UTF-8. */
const utf8 = (text: string) => Buffer.from(text).toString("latin1");

// biome-ignore format: tables
const [WORDS, PENS, OTHERS] = [
  ["a", "word ", "0123456789abc", "é", "°", "漢字", "🎉", "e\u0301", "\t", "\r", "\x1b[K", "\x1b[1K", "\x1b[2K"],
  ["", "0", "00", ";1", "0;44", "0:1", "1", "2", "22", "4", "4:3", "24", "7", "27", "31", "92", "39", "44", "49",
    "38;5;3", "48;5;0", "38;2;1;2;3", "58;5;9", "59"],
  ["\b", "\x07", "\x0b", "\x0e", "\x0f", "\x18", "\x7f", "\u0084", "\u008d", "\u009b2A", "\x1b7", "\x1b8", "\x1bM", "\x1bc",
    "\x1bH", "\x1b(0", "\x1b(B", "\x1b#8", "\x1b[!p", "\x1b[r", "\x1b[2;3r", "\x1b[1;2r", "\x1b[4h", "\x1b[4l", "\x1b[20h",
    "\x1b[J", "\x1b[99C\x1b[1J", "\x1b[2J", "\x1b[3J", "\x1b[6n", "\x1b[c", "\x1b[>4;1m", "\x1b[1\"q", "\x1b[?K", "\x1b[3\n1m",
    "\x1b]2;title\x07", "\x1b]8;;https://example.com\x07", "\x1b]8;;\x07", "\x1b]2;open", "\x1bPopen", "\x1b[", "\x1b"],
];
const pen = fc.constantFrom(...PENS).map((code) => `\x1b[${code}m`);
const word = fc.constantFrom(...WORDS).map(utf8);
const line = fc
  .tuple(joined(fc.oneof(word, word, pen), 4), fc.constantFrom("\r\n", "\r\n", "\r\n", "\n"))
  .map((parts) => parts.join(""));
const other = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom(...OTHERS).map(utf8) },
  fc.constantFrom("\xc2", "\x9b", "\xe2\x80", "\xff", "\xc2\x9b4h", "\xc2\x9b6n"),
  fc.tuple(fc.nat(9), fc.constantFrom(..."ABCDGHLMPSTX@bd")).map(([n, final]) => `\x1b[${n}${final}`),
  fc
    .tuple(fc.constantFrom(6, 7, 45, 47, 1049, 2004), fc.constantFrom("h", "l"))
    .map(([mode, final]) => `\x1b[?${mode}${final}`),
);
/** The states on which the shortcuts depend, which `other` alone would seldom set up. */
const setting = fc.oneof(
  fc.tuple(fc.nat(8), fc.nat(8)).map(([y, x]) => `\x1b[${y};${x}H`),
  fc.constantFrom("\x1b[H", "\x1b[2;3r\x1b[9H", "\x1b[r", "\x1b(0", "\x1b(B", "\x1b[4h", "\x1b[4l"),
  fc.constantFrom("\x1b[?7l", "\x1b[?7h", "\x1b[20h", "\x1b[20l", "\x1b[3G\x1bH"),
  fc.constantFrom("\r漢字漢字\x1b[2G", "\r漢字漢字\r", "\x1b[2H\x1b[99C\x1b[1J").map(utf8),
);
const size = fc.record({ cols: fc.integer({ min: 4, max: 16 }), rows: fc.integer({ min: 2, max: 8 }) });
const cut = fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 300 }));
const output = (text: fc.Arbitrary<string>) =>
  fc.record({ text, cuts: fc.array(cut, { minLength: 1, maxLength: 8 }) });
const flood = fc
  .tuple(joined(line, 12), fc.option(other, { nil: "", freq: 2 }), joined(line, 45))
  .map((parts) => parts.join(""));
const step = fc.oneof(
  { weight: 4, arbitrary: output(flood) },
  { weight: 4, arbitrary: output(joined(fc.oneof(other, setting, setting, word, word), 8)) },
  fc.record({ size }),
  {
    weight: 3,
    arbitrary: fc.record({ call: fc.constantFrom("look", "look", "tidy", "rest", "inputState") }),
  },
);
const script = fc.record({
  size,
  scrollback: fc.constantFrom(0, 1, 5, 17),
  steps: fc.array(step, { minLength: 4, maxLength: 16, size: "max" }),
});

function* piecesOf({ text, cuts }) {
  const bytes = Buffer.from(text, "latin1");
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    yield bytes.subarray(at, at + cuts[turn % cuts.length]);
    at += cuts[turn % cuts.length];
  }
}

function answersOf(emulator: Emulator | FastEmulator) {
  return {
    screen: Buffer.from(emulator.snapshot(0).bytes).toString("latin1"),
    snapshot: Buffer.from(emulator.snapshot(100).bytes).toString("latin1"),
    text: emulator.text({ scrollback: 100, unwrap: true }),
    recent: emulator.text({ scrollback: 3, unwrap: false }),
    input: emulator.inputState(),
  };
}

describe("the fast screen", () => {
  test("gives the plain emulator's every answer, over any sequences, cuts and resizes", () =>
    fc.assert(
      fc.property(script, ({ size, scrollback, steps }) => {
        const [fast, plain] = [new FastEmulator(size, scrollback), new Emulator(size, scrollback)];
        for (const step of steps) {
          if ("size" in step) for (const emulator of [fast, plain]) emulator.resize(step.size);
          else if ("text" in step) {
            const replies = (emulator) => [...piecesOf(step)].map((piece) => emulator.write(piece));
            expect(replies(fast)).toEqual(replies(plain));
          } else if (step.call === "look") expect(answersOf(fast)).toEqual(answersOf(plain));
          else fast[step.call]();
        }
        expect(answersOf(fast)).toEqual(answersOf(plain));
        for (const emulator of [fast, plain]) emulator.dispose();
      }),
      { numRuns: times(10_000, 500) },
    ));

  test("checkpoints a flood as bytes that bring a new screen to the same state", () =>
    fc.assert(
      fc.property(
        size,
        output(joined(line, 20)),
        fc.constantFrom("", "\x1b[?1049h"),
        output(joined(line, 70)),
        (size, before, mode, after) => {
          const [fast, restored, reference] = [
            new FastEmulator(size, 9),
            new Emulator(size, 9),
            new Emulator(size, 9),
          ];
          fast.write(Buffer.from(before.text + mode, "latin1"));
          reference.write(fast.snapshot(9).bytes);
          for (const piece of piecesOf(after))
            for (const emulator of [fast, reference]) emulator.write(piece);
          restored.write(fast.checkpoint().bytes);
          const look = (emulator: Emulator) => {
            emulator.write(Buffer.from("\x1b[?1049l"));
            return emulator.text({ scrollback: 9, unwrap: false }).text.replace(/ +$/gm, "").trimEnd();
          };
          expect(look(restored)).toBe(look(reference));
        },
      ),
      { numRuns: times(10_000, 100) },
    ));

  test.each([1, 7, 100])(
    "checkpoints a flood in pieces of %i lines so that a longer history has no lines missing",
    (perPiece) => {
      const size = { cols: 20, rows: 5 };
      const lines = Array.from({ length: 700 }, (_, number) => `line ${number}`);
      const [fast, longer] = [new FastEmulator(size, 20), new Emulator(size, 1000)];
      fast.write(Buffer.from("a\r\nscreen\r\nof\r\nolder\r\ntext\x1b[H\x1b[K"));
      for (let at = 0; at < lines.length; at += perPiece)
        fast.write(Buffer.from(`${lines.slice(at, at + perPiece).join("\r\n")}\r\n`));
      longer.write(fast.checkpoint().bytes);
      const shown = longer.text({ scrollback: 1000, unwrap: false }).text.split("\n");
      expect(shown).toEqual(lines.slice(-Math.max(shown.length, 24)));
    },
  );

  test("parses enough lines to scroll away what was on the screen, from a cursor at its top", () => {
    const size = { cols: 20, rows: 8 };
    const [fast, plain] = [new FastEmulator(size, 0), new Emulator(size, 0)];
    for (const text of [`${"an older line\r\n".repeat(7)}\x1b[H`, "a\r\n".repeat(20), "b\r\n".repeat(8)])
      for (const emulator of [fast, plain]) emulator.write(Buffer.from(text));
    expect(answersOf(fast)).toEqual(answersOf(plain));
  });

  test("lets a program move the packed lines that a taller screen took back", () => {
    const size = { cols: 20, rows: 3 };
    const [fast, plain] = [new FastEmulator(size, 30), new Emulator(size, 30)];
    for (const emulator of [fast, plain]) {
      emulator.write(Buffer.from(`\x07${Array.from({ length: 20 }, (_, n) => n).join("\r\n")}`));
      emulator.resize({ cols: 20, rows: 12 });
      emulator.write(Buffer.from("\x1b[2H\x1b[2L\x1b[H\x1b[M"));
    }
    expect(answersOf(fast)).toEqual(answersOf(plain));
  });

  test("keeps a full history of the default size through packing, a flood and a resize", () => {
    const size = { cols: 60, rows: 10 };
    const [fast, plain] = [new FastEmulator(size, 5000), new Emulator(size, 5000)];
    for (let batch = 0; batch < 12; batch++) {
      const lines = Array.from(
        { length: 700 },
        (_, n) => `\x1b[3${n % 8}m${batch} ${n} ${"é".repeat(n % 70)}\r\n`,
      );
      for (const emulator of [fast, plain]) emulator.write(Buffer.from(lines.join("")));
    }
    expect(Buffer.compare(fast.snapshot(5000).bytes, plain.snapshot(5000).bytes)).toBe(0);
    for (const emulator of [fast, plain]) emulator.resize({ cols: 90, rows: 12 });
    expect(Buffer.compare(fast.snapshot(5000).bytes, plain.snapshot(5000).bytes)).toBe(0);
  });
});

describe("plain text", () => {
  test("includes what compilers, grep and loggers print", () => {
    const log = "\x1b[01;31m\x1b[Kerror\x1b[m\x1b[K\t20°C ✓\r\n\x1b[38;2;1;2;3mnext\x1b[39m\r\n";
    expect(new PlainText().count(Buffer.from(log))).toBe(2);
  });

  test("is cut down to its two ends and the pen between them", () => {
    const log = `first\r\n${"\x1b[1m\x1b[31mred\x1b[39m\r\n".repeat(500)}la`;
    expect(abridge(Buffer.from(log)).toString()).toBe("first\r\n\x1b[1m\x1b[31m\x1b[39m\r\nla");
  });
});
