import { once } from "node:events";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { Attachment } from "../../core/client/attachment.js";
import { sharedDaemon } from "../support/daemon.js";
import { scriptedBackend } from "../support/scripted-backend.js";
import { fuzz } from "./fuzz.js";
import { damaged, mutated } from "./mutation.js";
import { anyByte, bytesOf, latin1, soup } from "./streams.js";

/** Text frames: sound ones, ones with an odd member, and ones that are no longer JSON. */
function textFrames(...sound: object[]) {
  const frame = fc.constantFrom(...sound);
  const text = (values: fc.Arbitrary<unknown>) => values.map((value) => JSON.stringify(value));
  return fc.oneof(text(frame), text(mutated(frame)), damaged(text(frame)));
}

function jsonOr(text: string, otherwise: unknown) {
  try {
    return JSON.parse(text) ?? otherwise;
  } catch {
    return otherwise;
  }
}

describe("the daemon's side", () => {
  const LAST_KEY = "!";
  let heard = (_: string) => {};
  const { config } = scriptedBackend(
    { terminal_streaming: true, interactive: true },
    { process: { write: async (bytes) => heard(latin1(bytes)) } },
  );
  const daemon = sharedDaemon(config);
  let session: Promise<{ id: string }>;

  const within = (number: unknown, least: number, most: number) =>
    Number.isInteger(number) && number >= least && number <= most;
  /** The frames of docs/api.md, with no schema's help. */
  function isSound(text: string) {
    const frame = jsonOr(text, {});
    const members = Object.keys(frame).length;
    if (frame.type === "resize")
      return members === 3 && within(frame.cols, 2, 1000) && within(frame.rows, 1, 500);
    if (frame.type === "ack") return members === 2 && within(frame.bytes, 0, Number.MAX_SAFE_INTEGER);
    return frame.type === "refresh" && members === 1;
  }

  async function expectServed(frames: (string | Buffer)[]) {
    session ??= daemon.sessions.create({ backend: "scripted", command: ["none"] });
    // Only a lossless viewer is told of every error.
    const socket = new WebSocket(`${daemon.url}/v1/sessions/${(await session).id}/terminal?lossless=1`, {
      headers: { authorization: `Bearer ${daemon.token}` },
    });
    const errors: string[] = [];
    const answered = new Promise((resolve) =>
      socket.on("message", (data, isBinary) => {
        const { type, code, message } = isBinary ? {} : JSON.parse(data);
        if (message?.includes("fuzzed_to_the_end")) resolve();
        else if (type === "error") errors.push(code);
      }),
    );
    let typed = "";
    const delivered = new Promise((resolve) => {
      heard = (text) => {
        typed += text;
        if (typed.endsWith(LAST_KEY)) resolve();
      };
    });
    await once(socket, "open");
    for (const frame of [...frames, bytesOf(LAST_KEY), '{"type":"refresh","fuzzed_to_the_end":1}'])
      socket.send(frame);
    await Promise.all([answered, delivered]);
    socket.terminate();
    expect(typed).toBe(`${latin1(...frames.filter(Buffer.isBuffer))}${LAST_KEY}`);
    const unsound = frames.filter((frame) => typeof frame === "string" && !isSound(frame));
    expect(errors).toEqual(unsound.map(() => "invalid_request"));
  }

  const text = textFrames(
    { type: "resize", cols: 20, rows: 5 },
    { type: "ack", bytes: 10 },
    { type: "refresh" },
  );
  const keys = soup(anyByte).map((typed) => bytesOf(typed.replaceAll("\x1b", "").replaceAll(LAST_KEY, "")));

  fuzz(
    "refuses just the unsound frames, as bad requests, and goes on to pass every key",
    { frames: fc.array(fc.oneof(text, text, keys), { maxLength: 30, size: "max" }) },
    ({ frames }) => expectServed(frames),
    12,
  );

  test("does not take a long frame for its sound beginning", () =>
    expectServed([`{"type":"refresh"}${" ".repeat(5000)}rubbish`]));
});

describe("the client's side", () => {
  /** What the caller of `attach` gets of these frames, when the daemon then closes the socket. */
  async function attached(frames: (string | Buffer)[]) {
    let listener: object;
    const connection = {
      persist: (open) => open(),
      async socket(_, given) {
        listener = given;
        return { send: async () => {}, close() {} };
      },
    };
    const got = [];
    const attachment = await Attachment.open(connection, "/", {
      onOutput: (bytes) => void got.push(bytes),
      onFrame: (frame) => got.push(frame),
    });
    // A throw here would be an uncaught exception in the caller's process.
    for (const frame of frames) listener.message(frame);
    listener.closed(1000);
    const [{ reason }] = await Promise.allSettled([attachment.done]);
    return { got, reason };
  }

  const isReadable = ({ type, message }) =>
    typeof type === "string" && (type !== "error" || typeof message === "string");
  const text = textFrames(
    { type: "snapshot", cols: 80, rows: 24 },
    { type: "exit", code: 0, signal: null },
    { type: "error", code: "read_only", message: "no", hint: "ask" },
  );

  fuzz(
    "passes frames on in order, up to one that it cannot read, and ends with an exit or its own error",
    { frames: fc.array(fc.oneof(text, soup(anyByte).map(bytesOf)), { maxLength: 5 }) },
    async ({ frames }) => {
      const { got, reason } = await attached(frames);
      const read = frames.map((frame) => (typeof frame === "string" ? jsonOr(frame, {}) : frame));
      const unreadable = [...read, {}].findIndex((frame) => !Buffer.isBuffer(frame) && !isReadable(frame));
      expect(got).toEqual(read.slice(0, unreadable));
      if (reason || unreadable < read.length) expect(reason.name).toBe("AgentdError");
    },
  );

  test.each(["<html>", "null", '{"type":"error","message":{"toString":1}}'])(
    "ends with an error at the frame %s",
    async (frame) => {
      expect((await attached([frame])).reason.message).toMatch("a frame that this client cannot read");
    },
  );
});
