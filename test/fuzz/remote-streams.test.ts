import { EventEmitter } from "node:events";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { followEvents } from "../../core/client/events.js";
import { demultiplexer } from "../../plugins/docker/demultiplexer.js";
import { Channel } from "../../plugins/kubernetes/channel.js";
import { Handshake } from "../../plugins/kubernetes/handshake.js";
import { fuzz } from "./fuzz.js";
import { damaged, mutated } from "./mutation.js";
import { anyByte, bigEndian, bytesOf, cuts, inPieces, latin1, soup, utf8 } from "./streams.js";

describe("Docker's frames", () => {
  const payloads = fc.array(
    fc.oneof(
      soup(anyByte),
      fc.nat(600).map((length) => "\x01".repeat(length)),
    ),
    { maxLength: 5 },
  );
  const wireOf = (all: string[]) =>
    all
      .map((payload, at) => `${bigEndian(1 + (at % 2), 1)}\0\0\0${bigEndian(payload.length, 4)}${payload}`)
      .join("");
  function contents(wire: string, lengths: number[]) {
    let output = "";
    inPieces(bytesOf(wire), lengths).forEach(demultiplexer((piece) => (output += latin1(piece))));
    return output;
  }

  fuzz(
    "give their contents, wherever the stream is cut",
    { payloads, cuts },
    ({ payloads, cuts }) => {
      expect(contents(wireOf(payloads), cuts)).toBe(payloads.join(""));
    },
    100,
  );

  fuzz(
    "that are damaged are read alike, wherever they are cut",
    { wire: damaged(payloads.map(wireOf)), cuts },
    ({ wire, cuts }) => {
      expect(contents(wire, cuts)).toBe(contents(wire, [wire.length]));
    },
    100,
  );
});

describe("a Kubernetes channel", () => {
  const failure = (code: number) => ({
    status: "Failure",
    message: "it failed",
    details: { causes: [{ reason: "ExitCode", message: String(code) }] },
  });
  async function heard(messages: string[]) {
    const socket = new EventEmitter();
    let output = "";
    const channel = new Channel(socket, (bytes) => (output += latin1(bytes)));
    for (const message of messages) socket.emit("message", bytesOf(message));
    socket.emit("close");
    return { output, fault: await channel.closed, exitCode: channel.exitCode };
  }
  const message = fc.record({ stream: fc.constantFrom(..."\0\x01\x02\x04\xff"), bytes: soup(anyByte) });

  fuzz(
    "gives both outputs and the exit code, wherever the status is cut",
    { messages: fc.array(message, { maxLength: 5 }), code: fc.integer({ min: 1, max: 255 }), cuts },
    async ({ messages, code, cuts }) => {
      const status = inPieces(Buffer.from(JSON.stringify(failure(code))), cuts).map(
        (piece) => `\x03${latin1(piece)}`,
      );
      const output = messages.map(({ stream, bytes }) => ("\x01\x02".includes(stream) ? bytes : "")).join("");
      expect(await heard([...messages.map(({ stream, bytes }) => stream + bytes), ...status])).toEqual({
        output,
        fault: "it failed",
        exitCode: code,
      });
    },
    100,
  );

  fuzz(
    "never takes a damaged failure for a success",
    { status: damaged(mutated(fc.constant(failure(2))).map((value) => utf8(JSON.stringify(value)))) },
    async ({ status }) => expect((await heard([`\x03${status}`])).fault).toBeTypeOf("string"),
    100,
  );
});

fuzz(
  "a pod's launcher is answered once, and just what follows its last call is the program's",
  {
    noise: soup("\r\n", "\x1b_agentd;", "\x1b_agentd;9;begun", "\x1b_", "x".repeat(70)),
    calls: fc.integer({ min: 1, max: 3 }),
    output: soup(anyByte, "\x1b_agentd;9;waiting\x1b\\"),
    cuts,
  },
  ({ noise, calls, output, cuts }) => {
    const stream = `${`${noise}\x1b_agentd;7;waiting\x1b\\`.repeat(calls)}\x1b_agentd;7;begun\x1b\\${output}`;
    const handshake = new Handshake("new");
    const all = inPieces(bytesOf(stream), cuts).map((piece) => handshake.hear(piece));
    expect(all.filter(({ shouldAnswer }) => shouldAnswer).length).toBeLessThan(2);
    expect([latin1(...all.map((heard) => heard.output)), handshake.pid]).toEqual([output, 7]);
  },
);

fuzz(
  "server-sent events are each read once, wherever the stream is cut or broken off",
  {
    texts: fc.array(soup("é", "😀", "\n\n", "\u2028id: 0", "\ndata: 1", "\r"), { maxLength: 5 }),
    breaks: fc.array(fc.nat(300), { maxLength: 4 }),
    cuts,
  },
  async ({ texts, breaks, cuts }) => {
    const events = [...texts, "last"].map((text, at) => ({ id: at + 1, text }));
    const lengths = [...breaks];
    const connection = {
      persist: (open) => open(),
      open(_method, _path, { headers: { "last-event-id": after } }) {
        const blocks = events
          .slice(Number(after))
          .map((event) => `id: ${event.id}\nevent: log\ndata: ${JSON.stringify(event)}\n\n`);
        return inPieces(Buffer.from(`id: ${after}\n\n${blocks.join("")}`).subarray(0, lengths.pop()), cuts);
      },
    };
    const read = [];
    for await (const event of followEvents(connection, { after: 0 })) {
      if (read.push(event) === events.length) break;
    }
    expect(read).toEqual(events);
  },
  100,
);
