import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Emulator } from "../../../core/terminal/emulator/emulator.js";
import { type PlainTerminal, plainTerminal, textOf, written } from "../../support/screen.js";

const SCROLLBACK = 30;
const csi = (...finals: string[]) =>
  fc.tuple(fc.nat(12), fc.constantFrom(...finals)).map(([count, final]) => `\x1b[${count}${final}`);

const text = fc.constantFrom(
  "a",
  "hello ",
  "0123456789abc",
  "é",
  "—",
  "漢字",
  "🎉",
  "\r\n",
  "\r\n",
  "\r",
  "\n",
  "\t",
  "\b",
);
const pen = fc
  .constantFrom(
    "0",
    "1",
    "2",
    "22",
    "3",
    "4",
    "4:3",
    "7",
    "9",
    "31",
    "92",
    "44",
    "103",
    "38;5;3",
    "48;5;200",
    "38;2;1;2;3",
    "39",
    "49",
  )
  .map((code) => `\x1b[${code}m`);
const movement = fc.oneof(
  csi("A", "B", "C", "D", "G", "d"),
  fc.tuple(fc.nat(8), fc.nat(14)).map(([y, x]) => `\x1b[${y};${x}H`),
);
const editing = fc.oneof(
  csi("L", "M", "S", "T", "X", "@", "P"),
  fc.constantFrom("\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\x1b[D\x1b[1J", "\x1b[2J", "\x1bM"),
);
const mode = fc.oneof(
  fc
    .tuple(fc.constantFrom(1, 6, 7, 25, 1000, 1002, 1004, 1006, 1049, 2004), fc.constantFrom("h", "l"))
    .map(([n, final]) => `\x1b[?${n}${final}`),
  fc.constantFrom(
    "\x1b[4h",
    "\x1b[4l",
    "\x1b=",
    "\x1b>",
    "\x1b7",
    "\x1b8",
    "\x1b[2;4r",
    "\x1b[r",
    "\x1bH",
    "\x1b[g",
    "\x1b]2;títle\x07",
    "\x1b]0;x\x1b\\",
  ),
);
const stream = (...pieces: fc.Arbitrary<string>[]) =>
  fc.array(fc.oneof(...pieces), { maxLength: 60, size: "max" }).map((all) => Buffer.from(all.join("")));
const size = fc.record({ cols: fc.integer({ min: 4, max: 14 }), rows: fc.integer({ min: 2, max: 7 }) });

/** All that a person could see of a terminal. A space, an empty cell and a broken wide character look alike. */
function looksOf(terminal: PlainTerminal) {
  const { active, normal } = terminal.buffer;
  const grids = [...new Set([normal, active])].map((buffer) =>
    Array.from({ length: buffer.baseY + terminal.rows }, (_, y) =>
      Array.from({ length: terminal.cols }, (_, x) => {
        const cell = buffer.getLine(y)?.getCell(x);
        const isHalf =
          cell?.getWidth() === 2 &&
          buffer
            .getLine(y)
            ?.getCell(x + 1)
            ?.getWidth() !== 0;
        const isBlank = isHalf || !cell?.getChars().trim();
        const styles = [
          cell?.getFgColor(),
          cell?.isBold(),
          cell?.isDim(),
          cell?.isItalic(),
          Boolean(cell?.isUnderline()),
          cell?.isInverse(),
        ];
        return isBlank
          ? `_${cell?.getBgColor()}`
          : `${cell?.getChars()}${cell?.getBgColor()}/${styles.map((style) => Number(style))}`;
      }).join(" "),
    ),
  );
  return { grids, type: active.type, cursor: [active.cursorX, active.cursorY], modes: terminal.modes };
}

async function drawnBy(cols: number, rows: number, ...parts: Uint8Array[]) {
  const terminal = plainTerminal(cols, rows, SCROLLBACK);
  await written(terminal, Buffer.concat(parts));
  return terminal;
}

function emulatorWith(output: string, cols = 20, rows = 5) {
  const emulator = new Emulator({ cols, rows }, SCROLLBACK);
  emulator.write(Buffer.from(output));
  return emulator;
}

describe("a snapshot", () => {
  test("draws what the whole stream draws, whatever was done to the screen", () =>
    fc.assert(
      fc.asyncProperty(
        size,
        stream(text, text, pen, movement, editing, mode),
        async ({ cols, rows }, bytes) => {
          const emulator = new Emulator({ cols, rows }, SCROLLBACK);
          emulator.write(bytes);
          const copy = await drawnBy(cols, rows, emulator.snapshot(SCROLLBACK).bytes);
          expect(looksOf(copy)).toEqual(looksOf(await drawnBy(cols, rows, bytes)));
        },
      ),
    ));

  test("lets live output follow it from any byte, even inside a sequence or a character", () =>
    fc.assert(
      fc.asyncProperty(
        size,
        stream(text, text, pen, movement, mode),
        fc.nat(),
        fc.nat(),
        async ({ cols, rows }, bytes, a, b) => {
          const [first, cut] = [a % (bytes.length + 1), b % (bytes.length + 1)].sort((x, y) => x - y);
          const emulator = new Emulator({ cols, rows }, SCROLLBACK);
          emulator.write(bytes.subarray(0, first));
          emulator.write(bytes.subarray(first, cut));
          const joined = await drawnBy(cols, rows, emulator.snapshot(SCROLLBACK).bytes, bytes.subarray(cut));
          expect(looksOf(joined)).toEqual(looksOf(await drawnBy(cols, rows, bytes)));
        },
      ),
    ));

  test("of an untouched terminal is empty", () => {
    expect(emulatorWith("").snapshot(SCROLLBACK).bytes).toHaveLength(0);
  });

  test.each([
    ["SGR mouse reports", "\x1b[?1006h"],
    ["a hidden cursor", "\x1b[?25l"],
    ["the cursor's shape", "\x1b[5 q"],
    ["the scroll region", "\x1b[2;4r"],
    ["the scroll region under an alternate screen", "\x1b[2;4r\x1b[1;1H\x1b[?1049h"],
    ["the title", "\x1b]2;my title\x07"],
    ["kitty keyboard flags", "\x1b[>5u"],
    ["modifyOtherKeys", "\x1b[>4;2m"],
    ["line drawing", "\x1b(0"],
  ])("keeps %s", (_what, sequence) => {
    expect(Buffer.from(emulatorWith(sequence).snapshot(0).bytes).toString()).toContain(sequence);
  });

  test("keeps wrapped lines whole, so that they reflow on the viewer's side", async () => {
    const copy = await drawnBy(10, 5, emulatorWith("0123456789abcde\r\nnext", 10).snapshot(0).bytes);
    copy.resize(30, 5);
    expect(textOf(copy)).toBe("0123456789abcde\nnext");
  });

  test("holds only as much history as was asked for", async () => {
    const lines = Array.from({ length: 20 }, (_, line) => `line ${line}`);
    const copy = await drawnBy(20, 5, emulatorWith(lines.join("\r\n")).snapshot(3).bytes);
    expect(textOf(copy, { history: true })).toBe(lines.slice(-8).join("\n"));
  });
});

describe("the emulator", () => {
  test("keeps a character that arrives in pieces, also one with a 0x80 byte", () => {
    const emulator = emulatorWith("");
    for (const byte of Buffer.from("a—b🀀")) emulator.write(Uint8Array.of(byte));
    expect(emulator.text({ scrollback: 0, unwrap: false }).text).toBe("a—b🀀");
  });

  test.each([
    ["the cursor position", "ab\x1b[6n", "\x1b[1;3R"],
    ["device attributes", "\x1b[c", "\x1b[?1;2c"],
    ["the size", "\x1b[18t", "\x1b[8;5;20t"],
    ["the background", "\x1b]11;?\x07", "\x1b]11;rgb:0000/0000/0000\x1b\\"],
    ["a palette colour", "\x1b]4;196;?\x1b\\", "\x1b]4;196;rgb:ffff/0000/0000\x1b\\"],
  ])("answers a query for %s", (_what, query, reply) => {
    expect(emulatorWith("").write(Buffer.from(query))).toBe(reply);
  });

  test("erases up to a cursor in the last cell", () => {
    expect(emulatorWith("gone\x1b[5;20H\x1b[1J\x1b[Hnew").text({ scrollback: 0, unwrap: false }).text).toBe(
      "new",
    );
  });

  test("keeps its last rows when a narrower width overflows a full history", () => {
    const emulator = emulatorWith(`${"0123456789abcdefghi\r\n".repeat(50)}$ `);
    emulator.resize({ cols: 5, rows: 5 });
    expect(emulator.text({ scrollback: 0, unwrap: false }).text).toMatch(/\nfghi\n\$ $/);
  });

  test("keeps its rows in order when it narrows with no history", () => {
    const emulator = new Emulator({ cols: 13, rows: 2 }, 0);
    emulator.write(Buffer.from("0123456789abc\r\n$"));
    emulator.resize({ cols: 4, rows: 3 });
    expect(emulator.text({ scrollback: 0, unwrap: false }).text).toBe("89ab\nc\n$");
  });

  test("does no more work for a huge count than the screen's size calls for", () => {
    const emulator = emulatorWith([..."STLMIZb"].map((final) => `x\x1b[2147483647${final}`).join(""));
    emulator.write(Buffer.from("\r\nstill here"));
    expect(emulator.text({ scrollback: 0, unwrap: false }).text).toMatch(/still here$/);
  });
});
