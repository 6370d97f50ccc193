import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { encodeKey } from "../../../core/terminal/keys.js";
import { ReplyFilter } from "../../../core/terminal/relay/reply-filter.js";

test.each([
  ["Enter", "\r"],
  ["esc", "\x1b"],
  ["C-c", "\x03"],
  ["ctrl+D", "\x04"],
  ["C-Space", "\0"],
  ["M-x", "\x1bx"],
  ["C-M-a", "\x1b\x01"],
  ["S-Tab", "\x1b[Z"],
  ["C-Left", "\x1b[1;5D"],
  ["F1", "\x1bOP"],
  ["S-F5", "\x1b[15;2~"],
  ["PgDn", "\x1b[6~"],
  ["-", "-"],
  ["M--", "\x1b-"],
  ["🎉", "🎉"],
])("the key %s is %j", (name, bytes) => {
  expect(encodeKey(name)).toBe(bytes);
});

test.each(["", "hello", "C-", "C-1", "constructor", "X-a"])("%j is not a key", (name) => {
  expect(() => encodeKey(name)).toThrow("unknown key");
});

describe("the reply filter", () => {
  // biome-ignore format: a list
  const REPLIES = [
    "\x1b[12;40R", "\x1b[?62;22c", "\x1b[>0;276;0c", "\x1b[0n", "\x1b[?1u", "\x1b[?2026;2$y", "\x1b[8;24;80t",
    "\x1b]11;rgb:0/0/0\x07", "\x1b]10;rgb:f/f/f\x1b\\", "\x1b]52;c;c2VjcmV0\x07", "\x1bP>|XTerm(390)\x1b\\",
  ];
  const KEYS = [
    "a",
    "é",
    "\r",
    "\x03",
    "\x1b[A",
    "\x1b[1;5C",
    "\x1b[15~",
    "\x1bOP",
    "\x1b[97;5u",
    "\x1b[<0;3;4M",
    "\x1bx",
    "\x1b[I",
  ];

  function filtered(frames: string[], expectsCursor = false) {
    const filter = new ReplyFilter(() => expectsCursor);
    return String(
      Buffer.concat([...frames.map((frame) => filter.filter(Buffer.from(frame))), filter.flush()]),
    );
  }

  test("drops every reply and keeps every key, wherever frames cut them past their first three bytes", () => {
    const piece = fc.record({
      text: fc.constantFrom(...REPLIES, ...KEYS),
      cut: fc.option(fc.integer({ min: 3, max: 20 })),
    });
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        const frames = pieces
          .map(({ text, cut }) => (cut ? `${text.slice(0, cut)}\0${text.slice(cut)}` : text))
          .join("")
          .split("\0");
        expect(filtered(frames)).toBe(pieces.map(({ text }) => (KEYS.includes(text) ? text : "")).join(""));
      }),
    );
  });

  test("does not hold the Escape key back", () => {
    expect(String(new ReplyFilter(() => false).filter(Buffer.from("\x1b")))).toBe("\x1b");
  });

  test("leaves a paste alone", () => {
    const paste = `\x1b[200~${REPLIES.join("")}\x1b[201~`;
    expect(filtered([paste, REPLIES[0]])).toBe(paste);
  });

  test("takes Shift-F3 for a cursor report only after a query", () => {
    expect([filtered(["\x1b[1;2R"], false), filtered(["\x1b[1;2R"], true)]).toEqual(["\x1b[1;2R", ""]);
  });
});
