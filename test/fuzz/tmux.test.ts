import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ControlParser } from "../../core/plugin/control-mode/control-parser.js";
import { exitMarkerOpening, MarkerScanner } from "../../core/plugin/control-mode/exit-marker.js";
import { commandLine } from "../../core/plugin/control-mode/quoting.js";
import { cellsIn, parseLayout } from "../../plugins/tmux/layout.js";
import { fuzz } from "./fuzz.js";
import { damaged } from "./mutation.js";
import { anyByte, bytesOf, cuts, inPieces, latin1, soup, utf8 } from "./streams.js";

describe("the control parser", () => {
  const octal = (char: string) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const text = soup("%output %1 ", "%begin ", "%end ", "%error ", "1 2 1", "%exit", "\\", " ", "\r", "x");

  const output = fc.tuple(fc.nat(99), soup(anyByte, "\\", "\\134", "\n", " ")).map(([pane, bytes]) => ({
    wire: `%output %${pane} ${bytes.replace(/[\0-\x1f\\]/g, octal)}\n`,
    event: { type: "output", pane: `%${pane}`, bytes: bytesOf(bytes) },
  }));
  const reply = fc
    .tuple(fc.boolean(), fc.boolean(), fc.array(text, { maxLength: 4 }))
    .map(([ok, isOurs, lines]) => {
      const guard = `1700000000 7 ${Number(isOurs)}`;
      return {
        wire: [`%begin ${guard}`, ...lines, `%${ok ? "end" : "error"} ${guard}`, ""].join("\n"),
        event: { type: "reply", ok, isOurs, lines: lines.map(bytesOf) },
      };
    });
  const notification = fc
    .tuple(fc.constantFrom("exit", "window-renamed", "outputs"), soup(text, "é", "\u2028"))
    .map(([name, text]) => ({
      wire: utf8(`%${name}${text && ` ${text}`}\n`),
      event: { type: "notification", name, text },
    }));
  const messages = fc.array(fc.oneof(output, reply, notification), { maxLength: 6 });
  const wireOf = (all: { wire: string }[]) => all.map(({ wire }) => wire).join("");

  function parsed(wire: string, lengths = [wire.length]) {
    const parser = new ControlParser();
    return inPieces(bytesOf(wire), lengths).flatMap((piece) => parser.push(piece));
  }

  fuzz("gives back what tmux said, wherever the stream is cut", { messages, cuts }, ({ messages, cuts }) => {
    expect(parsed(wireOf(messages), cuts)).toEqual(messages.map(({ event }) => event));
  });

  fuzz(
    "reads a damaged stream alike, wherever it is cut",
    { wire: damaged(messages.map(wireOf)), cuts },
    ({ wire, cuts }) => {
      expect(parsed(wire, cuts)).toEqual(parsed(wire));
    },
  );

  fuzz(
    "is in step again on the line after any garbage that begins no reply",
    { garbage: soup(anyByte, text, "\n").filter((all) => !all.includes("%begin")), output, cuts },
    ({ garbage, output, cuts }) =>
      expect(parsed(`${garbage}\n${output.wire}`, cuts).at(-1)).toEqual(output.event),
  );
});

describe("the exit marker", () => {
  const opening = exitMarkerOpening("abc");
  const before = soup(
    anyByte,
    `${exitMarkerOpening("abcd")}0\x07`,
    `${opening}${"9".repeat(40)}\x07`,
    fc.nat(opening.length - 1).map((length) => `${opening.slice(0, length)}x`),
    `${opening}1\x1b`,
  );
  const status = fc.constantFrom(
    { code: 0, signal: null },
    { code: 255, signal: null },
    { code: null, signal: "SIGTERM" },
  );

  /** `flushes` says after which reads the output pauses for long enough that what is held is given out. */
  function scanned(stream: string, lengths: number[], flushes = [false]) {
    const scanner = new MarkerScanner("abc");
    let shown = "";
    for (const [at, piece] of inPieces(bytesOf(stream), lengths).entries()) {
      const { output, status } = scanner.scan(piece);
      shown += latin1(output);
      if (status) return { shown, status };
      if (flushes[at % flushes.length]) shown += latin1(scanner.flush());
    }
    return { shown: shown + latin1(scanner.flush()) };
  }

  fuzz(
    "is found and taken out, whatever comes before it",
    { before, status, cuts },
    ({ before, status, cuts }) => {
      const stream = `${before}${opening}${status.signal ?? status.code}\x07`;
      expect(scanned(stream, cuts)).toEqual({ shown: before, status });
    },
  );

  fuzz(
    "is found through any pauses, and no output is lost or repeated",
    { before, cuts, flushes: fc.array(fc.boolean(), { minLength: 1 }) },
    ({ before, cuts, flushes }) => {
      const stream = `${before}${opening}3\x07`;
      const { shown, status } = scanned(stream, cuts, flushes);
      expect(status).toEqual({ code: 3, signal: null });
      expect(shown).toBe(stream.slice(0, Math.max(shown.length, before.length)));
    },
  );

  fuzz("is not found in anything else, of which little is held", { before, cuts }, ({ before, cuts }) => {
    expect(scanned(before, cuts)).toEqual({ shown: before });
    expect(new MarkerScanner("abc").scan(bytesOf(before + "x".repeat(40))).output).toHaveLength(
      before.length + 40,
    );
  });

  test.each([`${opening}1`, opening + "x".repeat(40)])("is found after the unfinished one %j", (shown) => {
    expect(scanned(`${shown}${opening}0\x07`, [999])).toEqual({ shown, status: { code: 0, signal: null } });
  });
});

fuzz(
  "a command's words reach tmux's parser as they are",
  {
    words: fc.array(soup(fc.string({ unit: "binary", maxLength: 1 }), ...`;$~"'\\\n #{%a-`), {
      minLength: 1,
      maxLength: 3,
    }),
  },
  ({ words }) => {
    const line = commandLine(words);
    const found = line.match(/"(?:[^"\\$~\n]|\\[0-3][0-7]{2})*"|[\w-]+/g);
    const unquoted = (word: string) =>
      word
        .replaceAll('"', "")
        .replace(/\\(...)/g, (_, digits) => String.fromCharCode(Number.parseInt(digits, 8)));
    expect(found.join(" ")).toBe(line);
    expect(found.map(unquoted)).toEqual(words.map(utf8));
  },
  100,
);

describe("a layout", () => {
  const box = { cols: fc.nat(999), rows: fc.nat(499), top: fc.nat(499) };
  const { cell } = fc.letrec((tie) => ({
    cell: fc.oneof(
      { maxDepth: 3 },
      fc.record({ ...box, kind: fc.constant("pane"), pane: fc.nat(999).map((id) => `%${id}`) }),
      fc.record({
        ...box,
        kind: fc.constantFrom("row", "column"),
        cells: fc.array(tie("cell"), { minLength: 2, maxLength: 3 }),
      }),
    ),
  }));
  function written({ cols, rows, top, kind, pane, cells }) {
    const inner = cells?.map(written).join();
    return `${cols}x${rows},0,${top}${{ pane: `,${pane?.slice(1)}`, row: `{${inner}}`, column: `[${inner}]` }[kind]}`;
  }

  fuzz(
    "is read as it was written",
    { cell },
    ({ cell }) => expect(parseLayout(`12ab,${written(cell)}`)).toEqual(cell),
    100,
  );

  fuzz(
    "that is damaged gives only cells with a size",
    { layout: damaged(cell.map(written)) },
    ({ layout }) =>
      expect(cellsIn(parseLayout(layout)).every(({ cols, rows }) => cols >= 0 && rows >= 0)).toBe(true),
    100,
  );
});
