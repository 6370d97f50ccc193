import { expect, test } from "vitest";
import { startDaemon } from "../../support/daemon.js";
import { scriptedBackend } from "../../support/scripted-backend.js";
import { join } from "../../support/viewer.js";

test("what is printed while a viewer is behind reaches it once, in its snapshot", async () => {
  const { config, started } = scriptedBackend({ terminal_streaming: true });
  const daemon = await startDaemon(config);
  const { id } = await daemon.sessions.create();
  const viewer = await join(daemon, id, "?ack=1");
  const [{ sink }] = started;
  sink.output(Buffer.alloc(1_000_000));
  sink.output(Buffer.alloc(5_000_000));
  sink.output(Buffer.from("once\r\n"));
  await daemon.sees(id, "once");

  viewer.socket.on("message", (data: Buffer) => viewer.send({ type: "ack", bytes: data.length }));
  viewer.send({ type: "ack", bytes: 6_000_000 });
  await expect
    .poll(() => viewer.frames().filter(({ type }) => type === "snapshot").length)
    .toBeGreaterThan(1);
  sink.output(Buffer.from("last"));
  await expect.poll(() => viewer.live().includes("last")).toBe(true);
  // A later snapshot, which brings the history back, would hide a repeat.
  const [, second, third] = viewer.messages.flatMap((message, at) =>
    message.type === "snapshot" ? [at] : [],
  );
  const sent = Buffer.concat(viewer.messages.slice(second, third).filter(Buffer.isBuffer));
  expect(String(sent).match(/once/g)).toEqual(["once"]);
});
