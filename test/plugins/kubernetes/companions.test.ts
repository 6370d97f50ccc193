import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { busyboxFolder } from "../../support/busybox.js";
import { standInTest as test } from "../../support/kubernetes/index.js";
import { isAlive, processesWith } from "../../support/processes.js";
import { has } from "../../support/programs.js";
import { ECHO, openBackend, ownCluster } from "./subject.js";

/** Leaves one job with no variables and one with no terminal, and prints their pids and its own. */
const JOBS = `set -m; env -i nohup sleep 600 >/dev/null 2>&1 & a=$!; b=$(setsid sleep 600 >/dev/null 2>&1 & echo $!); echo "pids $$ $a $b."; wait`;

async function setUp(env = {}) {
  const cluster = await ownCluster();
  const subject = openBackend(cluster.options);
  const parent = await subject.start(ECHO, { env });
  const beside = (script: string, changes = {}) =>
    subject.start(script, { parent: parent.process.handle, options: undefined, ...changes });
  const notes = () =>
    readdirSync(join(subject.stateDir, "companions")).map((name) => basename(name, ".json"));
  async function expectParentAlive() {
    await parent.write("still\n");
    await parent.shows(/got still/);
  }
  return { cluster, subject, parent, beside, notes, expectParentAlive };
}

const pidsOf = async (run) => (await run.shows(/pids (.*)\./))[1].split(" ").map(Number);

test("a companion's variables arrive whole, and are in no URL, command line, pod or output", async () => {
  const { cluster, beside } = await setUp();
  const secret = `hush-${Math.random()} Ё'"$(x)\\\n\r\x03\x04\x11${"y".repeat(30_000)}\n`;
  const script =
    'printf %s "$SECRET" | od -An -v -tx1 | tr -d " \\n"; echo " $(stty size)."; read -r code; exit "$code"';
  const run = await beside(script, { env: { SECRET: secret }, cols: 93, rows: 31 });
  await run.shows(/\./);
  expect(`${run.output}`).toBe(`${Buffer.from(secret).toString("hex")} 31 93.\r\n`);
  expect(processesWith(secret.slice(0, 16))).toEqual([]);
  const pods = [...cluster.store.objects.pods.values()];
  expect(JSON.stringify([cluster.api.urls, pods, run.process.handle])).not.toContain("hush");
  await run.write("7\r");
  expect(await run.ends()).toEqual({ code: 7, signal: null });
});

test("a companion is resized, signalled and stopped with its jobs, and its parent runs on", async () => {
  const { beside, notes, expectParentAlive } = await setUp();
  const other = await beside("trap 'stty size' INT; echo ready; while :; do sleep 0.1; done");
  const run = await beside(JOBS);
  const pids = await pidsOf(run);
  await run.process.stop();
  expect(pids.filter(isAlive)).toEqual([]);
  await run.ends();
  await run.process.release();
  expect(notes()).toEqual([other.id]);

  other.process.resize(61, 17);
  await other.process.signal("SIGINT");
  await other.shows(/17 61/);
  await expectParentAlive();
});

test("a companion that cannot start says why, and one whose pod goes ends with that reason", async () => {
  const { parent, beside, notes } = await setUp();
  await expect(beside("", { command: ["no-such-program"] })).rejects.toMatchObject({
    code: "program_not_found",
  });
  await expect(beside("", { cwd: "/no/such/folder" })).rejects.toMatchObject({ code: "folder_not_found" });
  await expect(beside("", { env: { "a;b": "" } })).rejects.toMatchObject({ code: "invalid_request" });
  expect(notes()).toEqual([]);

  const run = await beside(ECHO);
  await parent.process.stop();
  expect((await run.ends()).reason).toBe(`its pod ended with session ${parent.id}: its pod was deleted`);
  await run.process.stop();
  await expect(beside(ECHO)).rejects.toMatchObject({ code: "session_not_running" });
});

test("a companion that lost its connection is ended once the cluster answers", async () => {
  const { cluster, beside } = await setUp();
  const run = await beside(JOBS);
  const pids = await pidsOf(run);
  await cluster.stop();
  await expect.poll(() => run.story.length).toBeGreaterThan(1);
  expect(run.exit).toBeUndefined();
  await cluster.start();
  expect((await run.ends()).reason).toContain("cannot be joined again");
  expect(pids.filter(isAlive)).toEqual([]);
});

test("after a crash, a companion is found and ended, and its parent is recovered", async () => {
  const { cluster, subject, parent, beside, notes } = await setUp();
  const run = await beside(JOBS);
  const pids = await pidsOf(run);
  subject.close();

  const next = openBackend(cluster.options, subject.stateDir);
  const found = await next.backend.list();
  expect(found.map(({ id }) => id)).toEqual([parent.id, run.id]);
  expect(pids.filter(isAlive)).toEqual(pids);
  expect((await next.recover(found[1].handle)).process).toBeUndefined();
  expect([pids.filter(isAlive), notes()]).toEqual([[], []]);

  const recovered = await next.recover(parent.process.handle);
  await recovered.write("still\n");
  await recovered.shows(/got still/);
});

test("a companion with no token of its own does not hold its parent's", async () => {
  const { beside } = await setUp({ AGENTD_TOKEN: "the-parents" });
  const run = await beside('echo "<$AGENTD_TOKEN>"');
  expect((await run.shows(/<.*>/))[0]).toBe("<>");
});

test.runIf(has("busybox"))(
  "with only BusyBox, SIGINT reaches the foreground job alone, and stop works",
  async () => {
    const { beside, expectParentAlive } = await setUp({ PATH: busyboxFolder() });
    // With job control, the job has a group of its own, and the shell gets nothing.
    const job = `sh -c 'trap "exit 0" INT; echo "pids $PPID."; while :; do sleep 0.1; done'`;
    const run = await beside(`set -m; trap 'echo shell hit' INT; ${job}; ${ECHO}`);
    const pids = await pidsOf(run);
    await run.process.signal("SIGINT");
    await run.shows(/ready/);
    await run.write("on\n");
    await run.shows(/got on|shell hit/);
    expect(`${run.output}`).not.toContain("shell hit");
    await run.process.stop();
    expect(pids.filter(isAlive)).toEqual([]);
    await expectParentAlive();
  },
);
