import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedDaemon, startDaemon } from "../support/daemon.js";
import { BACKENDS } from "../support/programs.js";
import { testOn, times } from "../support/scale.js";
import { scratch } from "../support/scratch.js";
import { join } from "../support/viewer.js";

const MB = 1_000_000;
const digest = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

function colouredLog(bytes: number) {
  const lines = [];
  for (let length = 0, line = 0; length < bytes; line++) {
    lines.push(
      `\x1b[3${line % 8}mINFO\x1b[0m request ${line} é took ${(line * 7919) % 1000} ms \\ ${"·".repeat(line % 9)}${"x".repeat(line % 40)}\r\n`,
    );
    length += Buffer.byteLength(lines.at(-1));
  }
  return Buffer.from(lines.join(""));
}

const MEGABYTES = times(50, 25);
const LOG = colouredLog(MEGABYTES * MB);
const floodIn = (cwd: string) => ({
  cwd,
  command: ["sh", "-c", "stty raw -echo; printf ready; head -c 1 >/dev/null; cat log; printf END"],
});

describe.each(BACKENDS)("on %s", (backend) => {
  const daemon = sharedDaemon({ backend });

  // A start on tmux is ten times the work.
  const count = times(300, backend === "pty" ? 100 : 20);

  test(`${count} runs that print 20 KB and exit at once lose no byte and no exit status`, {
    timeout: 240_000,
  }, async () => {
    const content = colouredLog(20_000).toString().replaceAll("\r", "");
    const cwd = scratch({ content });
    const runs = Array.from({ length: count }, (_, run) => run);
    async function work() {
      for (let run = runs.pop(); run !== undefined; run = runs.pop()) {
        const { id } = await daemon.sessions.create({
          cwd,
          command: ["sh", "-c", `cat content; exit ${run % 256}`],
        });
        expect((await daemon.ends(id)).exit).toEqual({ code: run % 256, signal: null });
        const [, ...events] = (await daemon.http("GET", `/v1/sessions/${id}/recording`)).body
          .trim()
          .split("\n");
        expect(events.map((event: string) => JSON.parse(event)[2]).join("")).toBe(
          content.replaceAll("\n", "\r\n"),
        );
        await daemon.sessions.delete(id);
      }
    }
    await Promise.all([work(), work(), work(), work()]);
  });

  test(`a lossless viewer gets ${MEGABYTES} MB with a matching checksum, though it stops reading on the way`, async () => {
    const { id } = await daemon.sessions.create(floodIn(scratch({ log: LOG })));
    await daemon.sees(id, "ready");
    const viewer = await join(daemon, id, "?lossless=1");
    viewer.type(".");
    await once(viewer.socket, "message");
    viewer.socket.pause();
    expect(await daemon.sessions.wait(id, { idle_ms: 500 })).toMatchObject({
      matched: true,
      session: { state: "running" },
    });
    viewer.socket.resume();

    expect(await viewer.closed).toBe(1000);
    expect(viewer.frames().map(({ type }) => type)).toEqual(["snapshot", "control", "exit"]);
    expect(digest(viewer.live())).toBe(digest(Buffer.concat([LOG, Buffer.from("END")])));
  });

  test.each(["the WebSocket", "the input route"].slice(0, times(2, backend === "pty" ? 2 : 1)))(
    "a 1 MB paste through %s arrives whole",
    async (way) => {
      const cwd = scratch();
      const paste =
        way === "the WebSocket"
          ? Buffer.concat([Buffer.from("\x1b[200~"), randomBytes(MB), Buffer.from("\x1b[201~")])
          : colouredLog(MB);
      const { id } = await daemon.sh(
        `stty raw -echo -iexten; printf ready; head -c ${paste.length} >pasted`,
        {
          cwd,
        },
      );
      await daemon.sees(id, "ready");
      if (way === "the WebSocket") (await join(daemon, id)).type(paste);
      else await daemon.sessions.input(id, { text: paste.toString() });
      await daemon.ends(id);
      expect(digest(readFileSync(joinPath(cwd, "pasted")))).toBe(digest(paste));
    },
  );

  testOn(backend)(
    "a viewer who never reads holds nobody up, is kept little, and ends with the right screen",
    async () => {
      const { id } = await daemon.sessions.create(floodIn(scratch({ log: LOG })));
      await daemon.sees(id, "ready");
      const stalled = await join(daemon, id);
      stalled.socket.pause();
      await daemon.sessions.input(id, { text: "." });
      expect((await daemon.ends(id)).exit).toEqual({ code: 0, signal: null });

      stalled.socket.resume();
      expect(await stalled.closed).toBe(1000);
      // All that the daemon and the kernel had kept for it.
      expect(stalled.live().length).toBeLessThan(20 * MB);
      expect(stalled.frames().map(({ type }) => type)).toEqual(["snapshot", "snapshot", "exit"]);
      expect(await stalled.drawn()).toBe((await daemon.sessions.screen(id)).text.replace(/ +$/gm, ""));
    },
  );

  test("a lossless viewer who stalls is closed with an error, and the program goes on", async () => {
    const impatient = await startDaemon({ backend, limits: { viewerStallMs: 300 } });
    const { id } = await impatient.sh("read -r line; head -c 4000000 /dev/zero");
    const viewer = await join(impatient, id, "?lossless=1&ack=1");
    viewer.type("\r");
    expect(await viewer.closed).toBe(1008);
    expect(viewer.frames().at(-1)).toMatchObject({ type: "error", code: "viewer_stalled" });
    expect((await impatient.ends(id)).exit).toEqual({ code: 0, signal: null });
  });
});
