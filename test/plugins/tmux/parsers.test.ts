import { describe, expect, test } from "vitest";
import { ControlParser } from "../../../core/plugin/control-mode/control-parser.js";
import { exitMarkerOpening, MarkerScanner } from "../../../core/plugin/control-mode/exit-marker.js";
import { sizeInLayout } from "../../../plugins/tmux/layout.js";

describe("the control parser", () => {
  test("is not fooled by a reply whose lines look like the protocol", () => {
    const lines = ["%output %1 x", "%end 1 1 1", "%exit"];
    const events = new ControlParser().push(
      Buffer.from(`%begin 9 7 1\n${lines.join("\n")}\n%error 9 7 1\n%window-add @2\n`),
    );
    expect(events).toEqual([
      { type: "reply", ok: false, isOurs: true, lines: lines.map((line) => Buffer.from(line)) },
      { type: "notification", name: "window-add", text: "@2" },
    ]);
  });
});

describe("the exit marker", () => {
  const status = { code: null, signal: "SIGTERM" };
  const marker = `${exitMarkerOpening("abc")}${status.signal ?? status.code}\x07`;

  test("is still found after its beginning was given out as output", () => {
    const scanner = new MarkerScanner("abc");
    expect(String(scanner.scan(Buffer.from("a\x1b")).output)).toBe("a");
    expect(String(scanner.flush())).toBe("\x1b");
    expect(scanner.scan(Buffer.from(marker.slice(1)))).toEqual({ output: Buffer.alloc(0), status });
  });
});

test("a pane's size is read from a nested layout", () => {
  const layout = "d2f1,80x24,0,0{40x24,0,0,1,39x24,41,0[39x12,41,0,12,39x11,41,13,3]}";
  expect(["%1", "%12", "%3", "%0"].map((pane) => sizeInLayout(layout, pane))).toEqual([
    { cols: 40, rows: 24 },
    { cols: 39, rows: 12 },
    { cols: 39, rows: 11 },
    undefined,
  ]);
});
