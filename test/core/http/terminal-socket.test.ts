import { describe, expect, test } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { gatesIn } from "../../support/gates.js";
import { BACKENDS } from "../../support/programs.js";
import { scratch } from "../../support/scratch.js";
import { join } from "../../support/viewer.js";

/** Asks three queries at a ".", and prints all that it has read since at a "!". */
const ASKER = String.raw`
  let got = "";
  process.stdin.setRawMode(true).on("data", (data) => {
    if (String(data) === ".") return process.stdout.write("\x1b[6n\x1b[c\x1b]11;?\x07");
    got += data;
    if (got.includes("rgb")) console.log("answered");
    if (got.includes("!")) process.stdout.write(JSON.stringify(got), () => process.exit());
  });
  process.stdout.write("ready");`;

describe.each(BACKENDS)("the terminal WebSocket on %s", (backend) => {
  const daemon = sharedDaemon({ backend });
  const sizeOf = (id: string) => daemon.sessions.get(id).then(({ cols, rows }) => `${cols}x${rows}`);

  test("sends a snapshot, the live bytes, the exit, and then closes with 1000", async () => {
    const { id } = await daemon.sh("stty -echo; printf before; read -r line; printf after; exit 4");
    await daemon.sees(id, "before");
    const viewer = await join(daemon, id);
    viewer.type("\r");
    expect(await viewer.closed).toBe(1000);
    expect(viewer.messages.map((message) => (Buffer.isBuffer(message) ? String(message) : message))).toEqual([
      { type: "snapshot", cols: 80, rows: 24 },
      expect.stringContaining("before"),
      { type: "control", owner: "user", by: "owner" },
      "after",
      { type: "exit", code: 4, signal: null },
    ]);
  });

  test("gives a viewer of an ended session its last screen and its exit", async () => {
    const { id } = await daemon.ends((await daemon.sh("echo done; exit 2")).id);
    const viewer = await join(daemon, id);
    expect(await viewer.closed).toBe(1000);
    expect(await viewer.drawn()).toBe("done");
    expect(viewer.frames().at(-1)).toEqual({ type: "exit", code: 2, signal: null });
  });

  test("gives viewers who join during output every line exactly once", async () => {
    const gates = gatesIn(scratch());
    const paint = String.raw`printf '\033[3%dm%d é\033[0m\n' $((i % 8)) $i`;
    const { id } = await daemon.sh(
      `${gates.await("watched")}; i=0; while [ $i -lt 4000 ]; do i=$((i + 1)); ${paint}; [ $((i % 40)) = 0 ] && sleep 0.01; done`,
    );
    const viewers = [await join(daemon, id)];
    gates.open("watched");
    await daemon.sees(id, "é");
    while (viewers.length < 10) viewers.push(await join(daemon, id));
    const expected = Array.from({ length: 4000 }, (_, index) => `${index + 1} é`).join("\n");
    for (const viewer of viewers) {
      await viewer.closed;
      expect(await viewer.drawn({ history: true })).toBe(expected);
    }
    expect(viewers[0].live().length).toBeGreaterThan(0);
  });

  test("refuses a read-only viewer's input and size, but not its terminal's own replies", async () => {
    const { id } = await daemon.sh("cat");
    const viewer = await join(daemon, id, "?readonly=1&cols=33&rows=11");
    viewer.type("\x1b[?1;2c");
    viewer.type("\x1b[I");
    viewer.type("nope");
    viewer.send({ type: "resize", cols: 20, rows: 10 });
    viewer.send({ type: "last" });
    await expect
      .poll(() =>
        viewer
          .frames()
          .slice(1)
          .map(({ code }) => code),
      )
      .toEqual(["read_only", "read_only", "invalid_request"]);
    await daemon.sessions.input(id, { text: "yes" });
    expect(await daemon.sees(id, "yes")).toBe("yes");
    expect(await sizeOf(id)).toBe("80x24");
  });

  test("answers a bad frame with an error, and stays open", async () => {
    const { id } = await daemon.sh("cat");
    const viewer = await join(daemon, id);
    for (const frame of [
      "ls\n",
      "null",
      '{"type":"resize","cols":1e9,"rows":5}',
      '{"type":"ack","bytes":-1}',
    ])
      viewer.socket.send(frame);
    viewer.type("fine");
    await daemon.sees(id, "fine");
    await expect.poll(() => viewer.frames().filter(({ type }) => type === "error")).toHaveLength(4);
  });

  test("lets the viewer who typed last set the size", async () => {
    const { id } = await daemon.sh("cat");
    const first = await join(daemon, id, "?cols=100&rows=30");
    expect(first.frames()[0]).toEqual({ type: "snapshot", cols: 100, rows: 30 });
    first.type("a");
    await daemon.sees(id, "a");

    const second = await join(daemon, id);
    second.send({ type: "resize", cols: 60, rows: 20 });
    second.type("\x1b[I");
    await daemon.sees(id, "[I");
    expect(await sizeOf(id)).toBe("100x30");
    second.type("b");
    await expect.poll(() => first.frames()).toContainEqual({ type: "resize", cols: 60, rows: 20 });
    second.socket.close();
    await expect.poll(() => sizeOf(id)).toBe("100x30");
  });

  test.each([0, 10])("gives each terminal query one answer with %i viewers who all reply", async (count) => {
    const { id } = await daemon.sessions.create({ command: [process.execPath, "-e", ASKER] });
    await daemon.sees(id, "ready");
    const viewers = await Promise.all(Array.from({ length: count }, () => join(daemon, id)));
    await daemon.sessions.input(id, { text: "." });
    await daemon.sees(id, "answered");
    for (const viewer of viewers) {
      viewer.type("\x1b[1;6R\x1b[?6");
      viewer.type("2;4c\x1b]11;rgb:ffff/ffff/ffff\x1b\\");
      viewer.socket.close();
      await viewer.closed;
    }
    await daemon.sessions.input(id, { text: "!" });
    await daemon.ends(id);
    const got = JSON.parse(/".*"/.exec(await daemon.sees(id, "!"))?.[0] ?? "");
    expect(got).toMatch(/^\x1b\[1;6R\x1b\[\?1;2(;4)?c\x1b\]11;rgb:0000\/0000\/0000(\x07|\x1b\\)!$/);
  });

  test("holds a new session's output for its first viewer, when asked to", async () => {
    const { id } = await daemon.sh(String.raw`printf 'one\033[31mtwo'`, { hold_output: true });
    const viewer = await join(daemon, id);
    await viewer.closed;
    expect([String(viewer.messages[1]), String(viewer.live())]).toEqual(["", "one\x1b[31mtwo"]);
  });

  test("takes keys and sizes while a lossless viewer holds the program back", async () => {
    const { id } = await daemon.sh("read -r line; exec yes");
    (await join(daemon, id, "?lossless=1&ack=1")).type("\r");
    await daemon.sees(id, "y");
    await daemon.sessions.wait(id, { idle_ms: 200 });
    await daemon.sessions.resize(id, { cols: 50, rows: 10 });
    for (const key of ["a", "b", "c", "C-c"]) await daemon.sessions.input(id, { keys: [key] });
    await expect.poll(async () => (await daemon.sessions.health(id)).status).toBe("unhealthy");
    await daemon.sessions.stop(id);
  });

  test("gives the last screen to a viewer who is behind when the session is deleted", async () => {
    const { id } = await daemon.sh("stty -echo; read -r line; head -c 6000000 /dev/zero; echo last");
    const viewer = await join(daemon, id, "?ack=1");
    viewer.type("\r");
    await daemon.ends(id);
    await daemon.sessions.delete(id);
    viewer.send({ type: "ack", bytes: 6_000_000 });
    expect([await viewer.closed, await viewer.drawn()]).toEqual([1000, "last"]);
  });

  test("paces a viewer by its acks", async () => {
    const { id } = await daemon.sh("stty -echo; read -r line; head -c 1500000 /dev/zero");
    const viewer = await join(daemon, id, "?ack=1");
    viewer.type("\r");
    await daemon.ends(id);
    await expect.poll(() => viewer.live().length).toBeGreaterThanOrEqual(500_000);
    expect(viewer.live().length).toBeLessThan(1_000_000);

    viewer.socket.on("message", (data: Buffer) => viewer.send({ type: "ack", bytes: data.length }));
    viewer.send({ type: "ack", bytes: viewer.live().length });
    expect(await viewer.closed).toBe(1000);
    expect(viewer.live()).toHaveLength(1_500_000);
  });
});
