import { execFileSync } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test as anyTest, expect, onTestFinished } from "vitest";
import { PS } from "../../../plugins/ssh/remote/launch-scripts.js";
import { busyboxFolder } from "../../support/busybox.js";
import { isAlive } from "../../support/processes.js";
import { has } from "../../support/programs.js";
import { daemonFor } from "../../support/ssh/daemon.js";
import { startSshd } from "../../support/ssh/sshd.js";

const test = anyTest.runIf(has("busybox") && has("sshd") && has("tmux"));

test.each([
  ["with tmux", "tmux"],
  ["without tmux", false],
])("on a BusyBox host %s, a job is signalled, and a stop leaves nothing", async (_, tmux) => {
  const bin = busyboxFolder();
  symlinkSync(execFileSync("sh", ["-c", "command -v tmux"], { encoding: "utf8" }).trim(), join(bin, "tmux"));
  const sshd = await startSshd([`ForceCommand PATH=${bin} exec sh -c "$SSH_ORIGINAL_COMMAND"`]);
  onTestFinished(() => sshd.close());
  const daemon = await daemonFor(sshd, { tmux });
  const job = `sh -c 'trap "exit 0" INT; echo begun; while :; do sleep 0.1; done'`;
  const strays =
    "env -i nohup sleep 600 >/dev/null 2>&1 & a=$!; b=$(setsid sleep 600 >/dev/null 2>&1 & echo $!)";
  const { id } = await daemon.sh(`set -m; ${job}; ${strays}; echo "pids $$ $a $b."; wait`);
  await daemon.sees(id, "begun");
  expect(await daemon.sessions.health(id)).toMatchObject({ status: "healthy" });
  expect((await daemon.sessions.get(id)).capabilities.persistence).toBe(Boolean(tmux));

  await daemon.sessions.signal(id, "SIGINT");
  const pids = /pids (.*)\./
    .exec(await daemon.sees(id, /pids .*\./))[1]
    .split(" ")
    .map(Number);
  expect(pids.map(isAlive)).toEqual([true, true, true]);
  await daemon.sessions.stop(id);
  expect(pids.filter(isAlive)).toEqual([]);
  await expect.poll(() => readdirSync(join(sshd.home, ".agentd-ssh"))).toEqual([]);
});

test("BusyBox's ps has room for any terminal's number, which it would cut to another's", () => {
  const table = execFileSync("sh", ["-c", `busybox ${PS}`], { encoding: "utf8" });
  const [, column] = /^ *\d+ +\d+ (\S+ +)/m.exec(table);
  expect(column.length).toBeGreaterThan("136,1048575".length);
});
