import { describe, expect, test } from "vitest";
import { encodeKey } from "../../../core/api/keys.js";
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
  function filtered(frames: string[], expectsCursor = false) {
    const filter = new ReplyFilter(() => expectsCursor);
    return String(
      Buffer.concat([...frames.map((frame) => filter.filter(Buffer.from(frame))), filter.flush()]),
    );
  }

  test("does not hold the Escape key back", () => {
    expect(String(new ReplyFilter(() => false).filter(Buffer.from("\x1b")))).toBe("\x1b");
  });

  test("takes Shift-F3 for a cursor report only after a query", () => {
    expect([filtered(["\x1b[1;2R"], false), filtered(["\x1b[1;2R"], true)]).toEqual(["\x1b[1;2R", ""]);
  });
});
