import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listProcesses } from "agentd/plugin";
import Sqlite from "libsql";
import { describe, expect, test } from "vitest";
import { startPuppet, withPuppets } from "../../support/agents/puppet.js";
import { newUser } from "../../support/cli.js";
import { startDaemon } from "../../support/daemon.js";
import { BACKENDS } from "../../support/programs.js";
import { scratch } from "../../support/scratch.js";

const NEWER = /has format 99, and this agentd reads up to/;

describe("the daemon's record", () => {
  const record = { format: 1, pid: 2 ** 30, process_start: "long ago", url: "http://127.0.0.1:1" };

  test("of a newer format is refused by the daemon and the CLI, and left as it is", async () => {
    const text = JSON.stringify({ ...record, format: 99 });
    const user = newUser({ "state/daemon.json": text });
    await expect(startDaemon({ backend: "pty" }, user.stateDir)).rejects.toThrow(NEWER);
    expect((await user.launch(["ls"]).done).stderr).toMatch(NEWER);
    expect(readFileSync(join(user.stateDir, "daemon.json"), "utf8")).toBe(text);
  });

  test.each(["", "null", '{"format":1,"pi', JSON.stringify({ ...record, url: "nonsense" })])(
    "that is damaged, as %j is, keeps no daemon from starting",
    async (text) => {
      const daemon = await startDaemon({ backend: "pty" }, scratch({ "daemon.json": text }));
      expect(JSON.parse(readFileSync(join(daemon.stateDir, "daemon.json"), "utf8")).url).toBe(daemon.url);
    },
  );
});

describe.each(BACKENDS)("a live session on %s", (backend) => {
  const config = withPuppets({ plugins: { [backend]: {} } });

  test("whose saved screen is of a newer format waits untouched, whatever it runs, and can be stopped", async () => {
    const first = await startDaemon(config);
    const [puppet, shell] = [await startPuppet(first), await first.sessions.create({ command: ["sh"] })];
    await puppet.tell("hello");
    await first.client.commands.exec(shell.id, { command: "true" });
    await first.client.commands.exec(shell.id, { command: "cat", wait_ms: 0 });
    await first.close();
    const paths = [puppet, shell].map(({ id }) => join(first.stateDir, "sessions", id, "screen.json"));
    for (const path of paths) writeFileSync(path, '{"format":99}');

    const second = await startDaemon(config, first.stateDir);
    const waiting = { state: "disconnected", reason: expect.stringMatching(NEWER) };
    await expect.poll(() => second.sessions.list()).toMatchObject([waiting, waiting]);
    for (const { id } of [puppet, shell]) expect((await second.sessions.stop(id)).state).toBe("exited");
    await second.close();
    for (const { id } of [puppet, shell]) expect(await listProcesses({ session: id })).toEqual([]);
    expect(paths.map((path) => readFileSync(path, "utf8"))).toEqual(Array(2).fill('{"format":99}'));
  });

  test("whose handle is of a newer format waits with the reason, and keeps that handle", async () => {
    const first = await startDaemon(config);
    const { id } = await first.sh("cat");
    await first.close();
    const store = new Sqlite(join(first.stateDir, "agentd.db"));
    store.exec("UPDATE sessions SET handle = json_set(handle, '$.version', 99)");

    const second = await startDaemon(config, first.stateDir);
    await expect
      .poll(() => second.sessions.get(id))
      .toMatchObject({ state: "disconnected", reason: expect.stringContaining("newer agentd") });
    await second.close();
    store.exec(
      "UPDATE sessions SET handle = json_set(handle, '$.version', 1) WHERE handle ->> 'version' = 99",
    );
    store.close();
    await (await startDaemon(config, first.stateDir)).sessions.input(id, { text: "found" });
  });
});

test("a saved screen with an impossible size is named in a warning, and rebuilt from the recording", async () => {
  const first = await startDaemon({ backend: "pty" });
  const { id } = await first.ends((await first.sh("echo kept")).id);
  await first.close();
  const stored = { format: 1, cols: 1e9, rows: 24, offset: 0, segment: 9, screen: "" };
  writeFileSync(join(first.stateDir, "sessions", id, "screen.json"), JSON.stringify(stored));
  const second = await startDaemon({ backend: "pty" }, first.stateDir);
  expect((await second.sessions.screen(id)).text).toBe("kept");
  expect((await second.sessions.get(id)).warnings).toEqual([expect.stringContaining("it has no valid cols")]);
});

test("a damaged row of the store is named by the request that reads it", async () => {
  const first = await startDaemon({ backend: "pty" });
  const { id } = await first.ends((await first.sh("true")).id);
  await first.close();
  const store = new Sqlite(join(first.stateDir, "agentd.db"));
  store.exec("UPDATE log SET data = '{'");
  store.close();
  const second = await startDaemon({ backend: "pty" }, first.stateDir);
  await expect(second.sessions.log(id)).rejects.toThrow(/is corrupt: log entry 1 cannot be read/);
});
