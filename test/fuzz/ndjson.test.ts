import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { z } from "agentd/plugin";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { LineSplitter } from "../../core/agents/structured/line-splitter.js";
import { PipedLines } from "../../core/agents/structured/piped-lines.js";
import { markOf } from "../../core/agents/structured/spool-script.js";
import { SpooledLines } from "../../core/agents/structured/spooled-lines.js";
import { transcriptText } from "../../core/agents/structured/transcript-text.js";
import { FollowedFiles } from "../../plugins/coding-agents/terminal/followed-files.js";
import { jsonLines } from "../../plugins/docker/json-lines.js";
import { makeFolder, removeFolder } from "../support/scratch.js";
import { fuzz } from "./fuzz.js";
import { anyByte, bytesOf, cuts, inPieces, soup, utf8 } from "./streams.js";

const texts = fc.array(soup("a", " ", "é", "😀", "\u2028", "\rx", "\0", '{"', "\\n"), { maxLength: 6 });
const lineEnd = fc.constantFrom("\n", "\r\n");
const streamOf = (lines: string[], end = "\n") => Buffer.from(lines.map((line) => line + end).join(""));
const textsOf = (lines: { text: string }[]) => lines.map(({ text }) => text);

describe("lines", () => {
  fuzz("come out whole, wherever the stream is cut", { texts, lineEnd, cuts }, ({ texts, lineEnd, cuts }) => {
    const stream = streamOf(texts, lineEnd);
    const splitter = new LineSplitter();
    const found = inPieces(stream, cuts).flatMap((piece) => splitter.push(piece));
    expect(textsOf(found)).toEqual(texts);
    expect(found.reduce((sum, { length }) => sum + length, 0)).toBe(stream.length);
  });

  test("that never end are not held past 64 MiB", () => {
    const splitter = new LineSplitter();
    const chunk = Buffer.alloc(2 ** 20, "x");
    expect(Array.from({ length: 64 }, () => splitter.push(chunk)).flat()).toHaveLength(1);
    expect(splitter.take().length).toBe(0);
  });

  fuzz(
    "on pipes are each read once, when a backend repeats what the recording lacks",
    { texts, cuts, crashes: fc.array(fc.record({ read: fc.nat(60), isRecorded: fc.boolean() })) },
    ({ texts, cuts, crashes }) => {
      const stream = streamOf(texts);
      const archive = { offset: 0 };
      const conversation = { record: { position: 0 }, session: { terminal: { archive } } };
      const found = [...crashes, { read: stream.length }].flatMap(({ read, isRecorded }) => {
        const transport = new PipedLines(conversation);
        return inPieces(stream.subarray(archive.offset, archive.offset + read), cuts).flatMap((piece) => {
          const { lines, consumed } = transport.receive(piece);
          if (isRecorded) archive.offset += consumed;
          return lines;
        });
      });
      expect(textsOf(found)).toEqual(texts);
    },
  );
});

describe("the spool", () => {
  const MARK = markOf("s");

  /** The wrapper as spool-script.ts describes it, around an agent that has printed `file`. */
  function wrapperOf(file: Buffer) {
    const wrapper = { given: [], unsent: Buffer.alloc(0), unread: "", take };
    let [partial, held] = ["", ""];
    function take(length: number) {
      const lines = (partial + wrapper.unread.slice(0, length)).split("\n");
      wrapper.unread = wrapper.unread.slice(length);
      partial = lines.pop();
      for (const line of lines) {
        const [mark, verb, number, round] = line.split(" ");
        if (mark !== MARK) held = line;
        else if (verb === "send" && Number(number) === wrapper.given.length + 1) wrapper.given.push(held);
        else if (verb === "from") {
          const answer = Buffer.from(`\n${MARK} at ${round} ${wrapper.given.length}\n`);
          wrapper.unsent = Buffer.concat([wrapper.unsent, answer, file.subarray(Number(number) - 1)]);
        }
      }
    }
    return wrapper;
  }

  const step = fc.record({
    kind: fc.constantFrom("send", "up", "up", "down", "down", "outage"),
    length: fc.nat(90),
  });

  fuzz(
    "carries each line once and in order, both ways, through any outages",
    { texts, steps: fc.array(step, { maxLength: 30, size: "max" }) },
    async ({ texts, steps }) => {
      const wrapper = wrapperOf(streamOf(texts));
      const life = new AbortController();
      const link = { input: { push: (bytes) => (wrapper.unread += bytes) } };
      const session = { id: "s", record: { state: "running" }, link, isLive: true, watch: () => () => {} };
      const services = { log: { debug: ({ err }) => expect.unreachable(err) } };
      const transport = new SpooledLines({ session, services, signal: life.signal, record: { position: 0 } });
      const [sent, received] = [[], []];
      const ending = ["up", "down", "up"].map((kind) => ({ kind, length: 1e6 }));
      for (const { kind, length } of [{ kind: "outage", length: 0 }, ...steps, ...ending]) {
        if (kind === "send") {
          sent.push(`{"line":${sent.length}}`);
          transport.send(sent.at(-1));
        } else if (kind === "up") wrapper.take(length);
        else if (kind === "down")
          received.push(...transport.receive(wrapper.unsent.subarray(0, length)).lines);
        else {
          wrapper.unread = "";
          transport.gap(length);
        }
        if (kind === "down" || kind === "outage") wrapper.unsent = wrapper.unsent.subarray(length);
        await turn();
      }
      life.abort();
      expect({ received: textsOf(received), given: wrapper.given }).toEqual({ received: texts, given: sent });
    },
  );
});

describe("JSON lines", () => {
  const folder = makeFolder();
  afterAll(() => removeFolder(folder));
  const values = texts.map((all) => all.map((text) => ({ text })));

  fuzz(
    "in a file are each read once, past any garbage, as it grows and across restarts",
    {
      values,
      garbage: soup(anyByte, "{", '"').map((text) => `!${text.replaceAll("\n", "")}\n`),
      lineEnd,
      cuts,
    },
    ({ values, garbage, lineEnd, cuts }) => {
      const path = join(folder, "followed.jsonl");
      writeFileSync(path, "");
      const stream = values.map((value) => garbage + utf8(JSON.stringify(value)) + lineEnd).join("");
      let saved = { [path]: 0 };
      const found = inPieces(bytesOf(stream), cuts).flatMap((piece) => {
        appendFileSync(path, piece);
        const files = new FollowedFiles(saved, { warn() {} });
        const lines = files.read(path) ?? [];
        saved = files.save();
        return lines;
      });
      expect(found).toEqual(values);
    },
    40,
  );

  fuzz(
    "from Docker are read wherever the stream is cut",
    { values, lineEnd, cuts },
    async ({ values, lineEnd, cuts }) => {
      const stream = Buffer.from(values.map((value) => JSON.stringify(value)).join(lineEnd));
      const body = Readable.from(inPieces(stream, cuts), { objectMode: false });
      expect(await Readable.from(jsonLines(body, z.unknown())).toArray()).toEqual(values);
    },
    60,
  );
});

fuzz(
  "nothing that an agent says can command the terminal that shows its transcript",
  {
    kind: fc.constantFrom(
      "message",
      "thought",
      "tool_call",
      "tool_result",
      "approval",
      "turn",
      "error",
      "raw",
      "notice",
    ),
    role: fc.constantFrom("user", "assistant"),
    text: soup(anyByte, "\x1b", "[2J", "]0;", "\x9b", "\r", "\n", "\u202e"),
  },
  ({ kind, role, text }) => {
    const shown = transcriptText({ kind, text, data: { role, from: text } });
    expect(shown.replace(/\x1b\[\d+m/g, "")).not.toMatch(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u);
  },
);

test("a transcript keeps a megabyte of text that only looks like the rest of a sequence", () => {
  const rest = "#;".repeat(2 ** 19);
  expect(transcriptText({ kind: "message", text: `\x1b[${rest}`, data: {} })).toHaveLength(rest.length + 2);
});
