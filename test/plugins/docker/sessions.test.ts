import { chmodSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import {
  isRealEngine,
  sharedEngine,
  somebodysContainer,
  engineTest as test,
} from "../../support/docker/engine.js";
import { scratch } from "../../support/scratch.js";
import { openShell } from "../../support/shells.js";
import { openSocket } from "../../support/viewer.js";

const engine = await sharedEngine();
const daemon = sharedDaemon({ backend: "docker", plugins: { docker: { options: engine } } });

describe.each([
  ["a container of its own", async () => ({})],
  ["a running container", async () => ({ container: (await somebodysContainer(engine)).name })],
])("in %s", (_, optionsFor) => {
  test("exec keeps the shell's state, and SIGINT ends only the foreground job", async () => {
    const shell = await openShell(daemon, { cwd: undefined, options: await optionsFor() });
    await shell.exec("answer=42");
    const job = await shell.start("sh -c 'echo begun; exec sleep 600'", "begun");
    await daemon.sessions.signal(shell.id, "SIGINT");
    expect(await shell.ended(job)).toMatchObject({ exit_code: 130 });
    expect(await shell.exec("echo $answer; (exit 3)")).toMatchObject({ output: "42\n", exit_code: 3 });
    await shell.type("exit 5\r");
    expect((await daemon.ends(shell.id)).exit.code).toBe(5);
  });

  test("the first input is the user's, and the usual detach keys pass at once", async () => {
    const script = "stty raw -echo; echo ready; for i in 1 2; do head -c 1 | od -An -tx1; done";
    const { id } = await daemon.sh(script, { options: await optionsFor() });
    await daemon.sees(id, "ready");
    await daemon.sessions.input(id, { keys: ["C-p"] });
    await daemon.sees(id, "10");
    await daemon.sessions.input(id, { keys: ["C-q"] });
    expect((await daemon.sees(id, "11")).trim().split(/\s+/)).toEqual(["ready", "10", "11"]);
  });
});

test("an approved command writes to the workspace, as the user", async () => {
  const workspace = scratch({ old: "" });
  chmodSync(workspace, 0o777);
  const shell = await openShell(daemon, {
    cwd: undefined,
    caller: { cwd: workspace },
    security_level: "restricted",
  });
  const command = await shell.agent.exec("mv old new && touch made", { wait_ms: 0 });
  await expect.poll(() => daemon.client.approvals.list()).toHaveLength(1);
  expect(existsSync(join(workspace, "new"))).toBe(false);
  await daemon.client.approvals.decide((await daemon.client.approvals.list())[0].id, { decision: "approve" });
  expect(await shell.ended(command)).toMatchObject({ exit_code: 0 });
  if (process.getuid() !== 0) expect(statSync(join(workspace, "made")).uid).toBe(process.getuid());
});

test("the stats stream gives samples until the session ends", async () => {
  const { id } = await daemon.sh("exec sleep 600");
  const { messages, closed } = await openSocket(daemon, `/plugins/docker/sessions/${id}/stats`);
  await expect.poll(() => messages.length).toBeGreaterThan(1);
  expect(messages[0]).toMatchObject({ cpu_percent: 0, memory_limit_bytes: 2 * 1024 ** 3 });
  if (!isRealEngine) expect(messages[1]).toMatchObject({ cpu_percent: 50, memory_bytes: 48 * 1024 ** 2 });
  await daemon.sessions.stop(id);
  expect(await closed).toBe(1000);
});

describe("a terminal in a running container", () => {
  test("claims no more than it has, and refuses what it cannot do", async () => {
    const options = { container: (await somebodysContainer(engine)).name };
    const { capabilities } = await daemon.sessions.get((await daemon.sh("exec sleep 600", { options })).id);
    expect(capabilities).toMatchObject({ persistence: false, resource_limits: false, network_policy: false });
    for (const [request, code] of [
      [{ network: "isolated" }, "capability_missing"],
      [{ limits: { pids: 9 } }, "capability_missing"],
      [{ command: ["no-such-program"] }, "program_not_found"],
      [{ cwd: "/no/such/folder" }, "folder_not_found"],
      [{ options: { container: "no-such-container" } }, "invalid_request"],
    ] as const)
      await expect(daemon.sessions.create({ options, ...request })).rejects.toMatchObject({ code });
  });

  test("starts at its size, is resized and takes a signal", async () => {
    const options = { container: (await somebodysContainer(engine)).name };
    const script = "trap 'stty size' USR1; stty size; while :; do sleep 0.1; done";
    const { id } = await daemon.sh(script, { options, cols: 93, rows: 31 });
    await daemon.sees(id, "31 93");
    await daemon.sessions.resize(id, { cols: 61, rows: 17 });
    await daemon.sessions.signal(id, "SIGUSR1");
    await daemon.sees(id, "17 61");
  });

  test("is ended with its jobs by stop, which spares the container and other sessions", async () => {
    const container = await somebodysContainer(engine);
    const options = { container: container.name };
    const other = await openShell(daemon, { cwd: undefined, options });
    const script = `set -m; env -i sleep 600 & a=$!; setsid -w sh -c 'echo "<$0 $$>"; exec sleep 600' $a & wait`;
    const { id } = await daemon.sh(script, { options });
    const [, ...pids] = /<(\d+) (\d+)>/.exec(await daemon.sees(id, /<\d+ \d+>/));
    const living = `grep -ls '^State:.[^Z]' ${pids.map((pid) => `/proc/${pid}/status`).join(" ")} | wc -l`;
    expect((await other.exec(living)).output).toBe("2\n");
    await daemon.sessions.stop(id);
    expect((await other.exec(living)).output).toBe("0\n");
    expect(await container.isRunning()).toBe(true);
  });
});
