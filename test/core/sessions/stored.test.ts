import { existsSync, mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deferred } from "agentd/plugin";
import Sqlite from "libsql";
import { expect, test } from "vitest";
import { startDaemon } from "../../support/daemon.js";
import { scriptedBackend } from "../../support/scripted-backend.js";

/** A persistent backend whose latest sink a test prints to. */
function lastingBackend({ process = {}, backend = {} } = {}) {
  const sinks = [];
  async function connect(_given: unknown, sink) {
    sinks.push(sink);
    return { ...scripted.processFor(sink), handle: "it", ...process };
  }
  const scripted = scriptedBackend(
    { terminal_streaming: true, persistence: true },
    { backend: { local: true, start: connect, recover: connect, ...backend } },
  );
  return {
    config: scripted.config,
    print: (text: string) => sinks.at(-1).output(Buffer.from(text)),
    exit: () => sinks.at(-1).exited({ code: null, signal: null }),
  };
}

test("a backend may forget neither output nor an exit until they are on disk", async () => {
  const told = [];
  const { config, print, exit } = lastingBackend({
    process: { ack: () => told.push("ack"), release: async () => told.push("release") },
  });
  const daemon = await startDaemon(config);
  const blocker = join(daemon.stateDir, "sessions");
  writeFileSync(blocker, "a file where the folder should be");
  const { id } = await daemon.sessions.create();
  // Enough for an ack at once.
  print(`${"\0".repeat(300_000)}last words`);
  exit();
  await daemon.ends(id);
  expect(told).toEqual([]);

  rmSync(blocker);
  await expect.poll(() => told).toEqual(["release"]);
  await daemon.close();
  expect((await (await startDaemon(config, daemon.stateDir)).sessions.screen(id)).text).toBe("last words");
});

test("a start that a crash cut short is not given up while its backend cannot list its processes", async () => {
  let found: { id: string; handle: string }[] | undefined;
  const list = async () => found ?? Promise.reject(new Error("the engine does not answer"));
  const { config } = lastingBackend({ backend: { list } });
  const first = await startDaemon(config);
  const { id } = await first.sessions.create();
  await first.close();
  const store = new Sqlite(join(first.stateDir, "agentd.db"));
  store.exec("UPDATE sessions SET handle = NULL");
  store.close();

  const second = await startDaemon(config, first.stateDir);
  const look = () => second.sessions.get(id);
  await expect.poll(look).not.toMatchObject({ reason: "the daemon is reconnecting to it" });
  expect(await look()).toMatchObject({
    state: "disconnected",
    reason: expect.stringContaining("cannot list"),
  });
  found = [{ id, handle: "it" }];
  await expect.poll(look).toMatchObject({ state: "running" });
});

test("retention takes nothing that a live session's screen needs, however old or large", async () => {
  const { config, print } = lastingBackend();
  const first = await startDaemon(config);
  const { id } = await first.sessions.create();
  print(`one ${"\0".repeat(300_000)}`);
  await first.close();
  const second = await startDaemon(config, first.stateDir);
  await expect.poll(() => second.sessions.get(id)).toMatchObject({ state: "running" });
  print("two");
  await second.close();
  // The folder of no session goes last, which shows that the sweep is over.
  const [own, orphan] = [id, "z".repeat(20)].map((name) => join(first.stateDir, "sessions", name));
  mkdirSync(orphan);
  for (const folder of [own, orphan]) utimesSync(folder, 0, 0);

  const third = await startDaemon({ ...config, retention: { size: 200_000 } }, first.stateDir);
  await expect.poll(() => existsSync(orphan)).toBe(false);
  expect((await third.sessions.screen(id)).text).toBe("one two");
});

test("a stop that is under way when the daemon closes is seen through, with its reason", async () => {
  const [asked, gate] = [deferred(), deferred()];
  async function stop() {
    asked.resolve();
    await gate.promise;
    exit();
  }
  const { config, exit } = lastingBackend({ process: { stop } });
  const daemon = await startDaemon(config);
  await daemon.sessions.create({ max_lifetime_s: 0.5 });
  await asked.promise;
  const closing = daemon.close();
  setImmediate(() => setImmediate(gate.resolve));
  expect(await closing).toMatchObject({
    left_running: [],
    ended: [{ reason: "it reached its lifetime of 0.5 s" }],
  });
});
