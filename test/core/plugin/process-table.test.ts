import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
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
