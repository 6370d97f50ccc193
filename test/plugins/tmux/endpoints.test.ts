import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { newUser } from "../../support/cli.js";
import { sharedDaemon } from "../../support/daemon.js";
import { isAlive, processesWith, signalOwn } from "../../support/processes.js";
import { has } from "../../support/programs.js";
import { scratch } from "../../support/scratch.js";
import { openTerminal } from "../../support/user-terminal.js";
import { join, openSocket } from "../../support/viewer.js";

describe.skipIf(!has("tmux"))("the tmux backend", () => {
  const daemon = sharedDaemon({ backend: "tmux" });
  const run = (id: string, ...command: string[]) =>
    daemon.http("POST", `/plugins/tmux/sessions/${id}/commands`, { command });
  const plainTmux = ({ details }, ...args: string[]) =>
    execFileSync("tmux", ["-S", details.attach_command.split(" ")[2], ...args], { encoding: "utf8" });
  const sizeOf = (id: string) => daemon.sessions.get(id).then(({ cols, rows }) => `${cols}x${rows}`);

  test("splits, lays out and captures a session, whose size follows its pane", async () => {
    const cwd = scratch();
    const { id } = await daemon.sh("echo main; cat", { cwd, cols: 101, env: { SHARED: "a;b $c" } });
    await daemon.sees(id, "main");
    const stream = await openSocket(daemon, `/plugins/tmux/sessions/${id}/notifications`);
    await expect.poll(() => stream.messages).toEqual([{ name: "subscribed", text: id }]);

    const pane = (
      await run(id, "split-window", "-h", "-P", "-F", "#{pane_id}", 'echo "side $SHARED $$."; cat')
    ).body.output;
    await expect.poll(() => sizeOf(id)).toBe("50x24");
    await expect
      .poll(async () => (await run(id, "capture-pane", "-p", "-t", pane)).body.output)
      .toContain("side a;b $c");
    const sidePid = Number(
      /(\d+)\./.exec((await run(id, "capture-pane", "-p", "-t", pane)).body.output)?.[1],
    );
    expect((await run(id, "capture-pane", "-p")).body.output.trim()).toBe("main");

    await run(id, "select-layout", "even-vertical");
    await expect.poll(() => sizeOf(id)).toMatch(/^101x1[12]$/);
    expect(stream.messages.map(({ name }) => name)).toContain("layout-change");
    expect((await daemon.sessions.screen(id)).text).toBe("main");

    await daemon.sessions.stop(id);
    expect(await stream.closed).toBe(1000);
    expect(isAlive(sidePid)).toBe(false);
  });

  test("refuses what would block or crash tmux, passes its own errors on, and takes arguments as they are", async () => {
    const { id } = await daemon.sh("cat");
    for (const command of [
      ["wait-for", "x"],
      ["select-layout", "nonsense"],
      ["select-layout", "0000,x"],
      ["kill-pane", "-t", "%9"],
    ]) {
      expect([command, (await run(id, ...command)).status]).toEqual([command, 400]);
    }
    await run(id, "send-keys", "ls", "-lt", "; kill-server\nkill-server");
    await daemon.sees(id, "ls-lt; kill-server");
  });

  test("says how to attach with plain tmux, which then works beside agentd", async () => {
    const { id, details } = await daemon.sh("echo hello; cat");
    const window = await openTerminal(newUser(), 70, 20);
    window.type(`${details.attach_command} -d\r`);
    await window.shows("hello");
    await expect.poll(() => sizeOf(id)).toBe("70x20");
    window.type("from tmux\r");
    await daemon.sees(id, "from tmux");
    // Copy mode would take the keys.
    window.type("\x02[");
    await expect
      .poll(async () => (await run(id, "display-message", "-p", "#{pane_in_mode}")).body.output)
      .toBe("1");
    await daemon.sessions.input(id, { text: "from agentd\r" });
    await window.shows("from agentd");
  });

  test("keeps a session's variables out of command lines and the server's environment", async () => {
    const session = await daemon.sh("echo ready; cat", { env: { PLANTED: "planted-secret-value" } });
    await daemon.sees(session.id, "ready");
    expect(plainTmux(session, "show-environment", "-g")).not.toContain("planted");
    expect(processesWith("planted-secret-value")).toEqual([]);
  });

  test.each([
    ["its pane is killed beside a split", ["split-window", "cat", ";", "kill-pane", "-t", "%0"]],
    ["its server is killed", ["kill-server"]],
  ])("ends a session with the reason, and no other, when %s", async (_how, command) => {
    const [session, other] = [await daemon.sh("cat"), await daemon.sh("cat")];
    plainTmux(session, ...command);
    expect(await daemon.ends(session.id)).toMatchObject({
      exit: { code: null, signal: null },
      reason: expect.stringContaining("tmux"),
    });
    await daemon.sessions.input(other.id, { text: "unharmed" });
    await daemon.sees(other.id, "unharmed");
  });

  test("gives the keeper's own end if that is killed", async () => {
    const { id } = await daemon.sh("cat");
    signalOwn(
      Number((await run(id, "display-message", "-p", "#{pane_pid}")).body.output),
      "keeper.js",
      "SIGKILL",
    );
    expect((await daemon.ends(id)).exit).toEqual({ code: null, signal: "SIGKILL" });
  });

  test("holds a program back for a lossless viewer while other sessions run", async () => {
    await daemon.sh("cat");
    const cwd = scratch({ rounds: "" });
    const { id } = await daemon.sh("read -r line; while :; do seq 10000; echo >>rounds; done", { cwd });
    const rounds = () => statSync(`${cwd}/rounds`).size;
    const viewer = await join(daemon, id, "?lossless=1&ack=1");
    viewer.type("\r");
    await daemon.sees(id, "10000");
    const becomesQuiet = async (idle_ms: number) =>
      expect((await daemon.sessions.wait(id, { idle_ms })).matched).toBe(true);
    // tmux stops reading a pane only if it was behind when its client stopped. Each ack gives it another chance.
    async function isHeldBack() {
      viewer.send({ type: "ack", bytes: viewer.live().length });
      await becomesQuiet(500);
      const before = rounds();
      await becomesQuiet(1000);
      return rounds() === before;
    }
    await expect.poll(isHeldBack, { timeout: 60_000 }).toBe(true);
    await daemon.sessions.stop(id);
  });
});
