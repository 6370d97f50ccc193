import { spawn } from "node:child_process";
import { once } from "node:events";
import { listProcesses } from "agentd/plugin";
import { expect, onTestFinished, test } from "vitest";
import { mayBeReused } from "../../../core/plugin/local/proc-census.js";
import { readProcTable } from "../../../core/plugin/local/table-proc.js";
import { readPsTable } from "../../../core/plugin/local/table-ps.js";

const READERS =
  process.platform === "linux" ? { "/proc": readProcTable, ps: readPsTable } : { ps: readPsTable };

test.each(Object.entries(READERS))(
  "the table from %s has a process's parent, state and session",
  async (_source, read) => {
    const start = (args: string[], env: Record<string, string>) => {
      const child = spawn("sh", ["-c", "read -r line", ...args], { env: { PATH: process.env.PATH, ...env } });
      onTestFinished(() => void child.kill("SIGKILL"));
      return child;
    };
    const [marked, mentioning] = [
      start([], { AGENTD_SESSION: "abc123" }),
      start(["x", "AGENTD_SESSION=abc123"], {}),
    ];
    const entryOf = async (pid: number) => (await read()).find((entry) => entry.pid === pid);

    await expect
      .poll(() => entryOf(marked.pid))
      .toMatchObject({ ppid: process.pid, state: "running", session: "abc123" });
    expect(await entryOf(mentioning.pid)).toMatchObject({ session: undefined });
    marked.kill("SIGSTOP");
    await expect.poll(async () => (await entryOf(marked.pid))?.state).toBe("stopped");

    const self = await entryOf(process.pid);
    expect(self.memoryBytes / process.memoryUsage.rss()).toBeGreaterThan(0.5);
    expect(self.memoryBytes / process.memoryUsage.rss()).toBeLessThan(2);
  },
);

test("a session's processes are listed as they are now, whatever an earlier look saw", async () => {
  const session = `census${process.pid}`;
  const shell = spawn("sh", ["-c", "read -r line; exec cat"], {
    env: { PATH: process.env.PATH, AGENTD_SESSION: session },
  });
  onTestFinished(() => void shell.kill("SIGKILL"));
  const programs = async () => (await listProcesses({ session })).map(({ command }) => command[0]);
  await expect.poll(programs).toEqual(["sh"]);

  await listProcesses({ session: "another" });
  shell.stdin.write("go\n");
  await expect.poll(programs).toEqual(["cat"]);
  await listProcesses({ session: "another" });
  shell.stdin.end();
  await once(shell, "exit");
  expect(await programs()).toEqual([]);
});

test.each([
  ["no process has started", 500, { last: 500, forks: 100 }, false],
  ["it was given out since", 501, { last: 501, forks: 101 }, true],
  ["later ones were given out", 400, { last: 600, forks: 200 }, false],
  ["the count came round to it", 310, { last: 320, forks: 200 }, true],
  ["the count came round, and stopped short of it", 400, { last: 320, forks: 200 }, false],
  ["the count may have gone all the way round", 400, { last: 600, forks: 40_000 }, true],
  ["the count cannot be read", 400, undefined, true],
])("a pid is doubted or trusted when %s", (_when, pid, now, isDoubted) => {
  expect(mayBeReused(pid, { last: 500, forks: 100 }, now)).toBe(isDoubted);
});
