import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { parentOf } from "../../support/processes.js";
import { openSocket } from "../../support/viewer.js";

const daemon = sharedDaemon({ plugins: { pty: {}, second: { use: "pty" } } });

test("the route gives a session's process tree", async () => {
  const { id } = await daemon.sh("sleep 301 & sh -c 'sleep 302; :' & wait", { name: "tree" });
  const tree = async () => (await daemon.http("GET", "/plugins/pty/sessions/tree/processes")).body.processes;
  await expect.poll(tree).toMatchObject([
    {
      pid: Number((await daemon.sessions.get(id)).details.pid),
      memory_bytes: expect.toSatisfy((bytes) => bytes > 0),
      children: [
        { command: ["sleep", "301"] },
        { children: [{ command: ["sleep", "302"], state: "running" }] },
      ],
    },
  ]);
});

test("the route refuses a session that is unknown, ended or another backend's", async () => {
  const statusFor = async (id: string) =>
    (await daemon.http("GET", `/plugins/pty/sessions/${id}/processes`)).status;
  expect(await statusFor("none")).toBe(404);
  expect(await statusFor((await daemon.ends((await daemon.sh("true")).id)).id)).toBe(409);
  expect(await statusFor((await daemon.sh("cat", { backend: "second" })).id)).toBe(400);
});

test("the stream gives a session's CPU and memory until it ends", async () => {
  const { id } = await daemon.sh("while :; do :; done");
  const stream = await openSocket(daemon, `/plugins/pty/sessions/${id}/stats?interval_ms=100`);
  await expect
    .poll(() => stream.messages.some(({ cpu_percent, memory_bytes }) => cpu_percent > 0 && memory_bytes > 0))
    .toBe(true);
  await daemon.sessions.stop(id);
  expect(await stream.closed).toBe(1000);
});

test("programs are children of the host, and not of the daemon", async () => {
  const host = parentOf(Number((await daemon.sh("cat")).details.pid));
  expect(host).not.toBe(process.pid);
  expect(parentOf(Number((await daemon.sh("cat")).details.pid))).toBe(host);
});

test.skipIf(process.platform !== "linux")("no program inherits another's terminal", async () => {
  await daemon.sh("cat");
  const { id, details } = await daemon.sh("echo ready; read -r line");
  await daemon.sees(id, "ready");
  expect(readdirSync(`/proc/${details.pid}/fd`)).toEqual(["0", "1", "2"]);
});
