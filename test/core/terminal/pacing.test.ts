import { describe, expect, test } from "vitest";
import { AckWindow, WIDEST_WINDOW } from "../../../core/terminal/relay/ack-window.js";
import { interrupts } from "../../../core/terminal/relay/reply-filter.js";
import { startDaemon } from "../../support/daemon.js";
import { scriptedBackend } from "../../support/scripted-backend.js";
import { join } from "../../support/viewer.js";

describe("a viewer's window", () => {
  /** Floods a viewer in simulated time. Gives its rate, and the wait for a frame, in the last second. */
  function flood(window: AckWindow, { roundTripMs, bytesPerMs, acksEvery = 1, from = 0 }) {
    const acks: { at: number; bytes: number }[] = [];
    const last = { bytes: 0, waitMs: 0 };
    let [now, drawnAt, saved] = [from, from, 0];
    window.noteRoundTrip(roundTripMs);
    while (now < from + 5000) {
      while (window.hasRoom) {
        const bytes = Math.floor(window.size / 4);
        window.sent(bytes, now);
        drawnAt = Math.max(drawnAt, now + roundTripMs / 2) + bytes / bytesPerMs;
        saved += bytes;
        if (saved >= acksEvery) acks.push({ at: drawnAt + roundTripMs / 2, bytes: saved });
        if (saved >= acksEvery) saved = 0;
        if (now < from + 4000) continue;
        last.bytes += bytes;
        last.waitMs = Math.max(last.waitMs, drawnAt - now);
      }
      const ack = acks.shift();
      if (!ack) break;
      now = ack.at;
      window.acked(ack.bytes, now);
    }
    for (const ack of acks) window.acked(ack.bytes, ack.at);
    return { bytesPerMs: last.bytes / 1000, waitMs: last.waitMs };
  }

  test.each([
    [0.2, 1000],
    [0.2, 20_000],
    [30, 1000],
    [200, 300],
  ])(
    "keeps a viewer %f ms away that draws %i bytes a ms busy, with little waiting",
    (roundTripMs, bytesPerMs) => {
      const got = flood(new AckWindow(true), { roundTripMs, bytesPerMs });
      expect(got.bytesPerMs).toBeGreaterThan(0.9 * bytesPerMs);
      expect(got.waitMs).toBeLessThan(25 + 2 * roundTripMs);
    },
  );

  test("opens fully when a slow viewer nearby becomes a fast one far away", () => {
    const window = new AckWindow(true);
    flood(window, { roundTripMs: 1, bytesPerMs: 2000 });
    for (let typedAt = 6000; typedAt < 8000; typedAt += 100) {
      window.sent(1, typedAt);
      window.acked(1, typedAt + 100);
    }
    const got = flood(window, { roundTripMs: 100, bytesPerMs: 100_000, from: 8000 });
    expect(got.bytesPerMs).toBeGreaterThan((0.9 * WIDEST_WINDOW) / 100);
  });

  test("does not starve a viewer that saves its acks up", () => {
    const got = flood(new AckWindow(true), { roundTripMs: 1, bytesPerMs: 1000, acksEvery: 100_000 });
    expect(got.bytesPerMs).toBeGreaterThan(800);
  });
});

test("an interrupt is known in each keyboard protocol", () => {
  const keys = ["\x03", "a\x1a", "\x1c", "\x1b[99;5u", "\x1b[122;5:1u", "\x1b[27;5;99~"];
  const others = ["c", "\r", "\x1b[99u", "\x1b[99;5:3u", "\x1b[1;5C"];
  expect([...keys, ...others].filter((key) => interrupts(Buffer.from(key)))).toEqual(keys);
});

describe("a viewer that is 2 MB behind", () => {
  const lines = Array.from({ length: 20_000 }, (_, index) => `${index} `.padEnd(100, "."));
  const burst = Buffer.from(`${lines.join("\r\n")}\r\nprompt`);

  /** It has acknowledged nothing yet. `type` resolves once the program has the key, and acks from then on. */
  async function behind(query: string) {
    let typed = "";
    const write = async (bytes: Uint8Array) => {
      typed += bytes;
    };
    const { config, started } = scriptedBackend(
      { terminal_streaming: true, interactive: true },
      { process: { write } },
    );
    const daemon = await startDaemon(config);
    const { id } = await daemon.sessions.create({ cols: 120 });
    const viewer = await join(daemon, id, query);
    const { sink } = started[0];
    sink.output(burst);
    return {
      ...viewer,
      sink,
      snapshots: () =>
        viewer.messages.flatMap(({ type }, at) =>
          type === "snapshot" ? (viewer.messages[at + 1] ?? []) : [],
        ),
      async type(key: string) {
        viewer.type(key);
        await expect.poll(() => typed).toBe(key);
        viewer.send({ type: "ack", bytes: viewer.live().length });
        viewer.socket.on("message", (data: Buffer, isBinary) => {
          if (isBinary) viewer.send({ type: "ack", bytes: data.length });
        });
      },
    };
  }
  const history = [...lines.slice(-5023), "prompt"].join("\n");

  test("skips to the screen at Ctrl-C, and then gets its history back", async () => {
    const viewer = await behind("?ack=1");
    await viewer.type("\x03");
    await expect.poll(viewer.snapshots).toHaveLength(3);
    const screen = viewer.snapshots()[1];
    expect(String(screen)).toContain("prompt");
    expect(screen.length).toBeLessThan(4000);
    expect(viewer.live().indexOf(screen)).toBeLessThanOrEqual(WIDEST_WINDOW);
    expect(await viewer.drawn({ history: true })).toBe(history);
  });

  test("gets its history back before the exit, if Ctrl-C ends the session", async () => {
    const viewer = await behind("?ack=1");
    await viewer.type("\x03");
    viewer.sink.exited({ code: null, signal: "SIGINT" });
    expect(await viewer.closed).toBe(1000);
    expect(viewer.snapshots()).toHaveLength(3);
    expect(await viewer.drawn({ history: true })).toBe(history);
  });

  test.each([
    ["another key", "?ack=1", "a"],
    ["Ctrl-C, if it is lossless", "?ack=1&lossless=1", "\x03"],
    ["Ctrl-C, if it sends no acks", "", "\x03"],
  ])("gets every byte after %s", async (_, query, key) => {
    const viewer = await behind(query);
    await viewer.type(key);
    viewer.sink.exited({ code: 0, signal: null });
    await viewer.closed;
    expect(viewer.live().equals(burst)).toBe(true);
  });
});
