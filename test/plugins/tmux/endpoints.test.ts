import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { newUser } from "../../support/cli.js";
import { sharedDaemon, startDaemon } from "../../support/daemon.js";
import { isAlive, processesWith } from "../../support/processes.js";
import { has } from "../../support/programs.js";
import { scratch } from "../../support/scratch.js";
import { openTerminal } from "../../support/user-terminal.js";
import { openSocket } from "../../support/viewer.js";

describe.skipIf(!has("tmux"))("the tmux backend", () => {
  const daemon = sharedDaemon({ backend: "tmux" });
  const run = (id: string, ...command: string[]) =>
    daemon.http("POST", `/plugins/tmux/sessions/${id}/commands`, { command });
  const plainTmux = (stateDir: string, ...args: string[]) =>
    execFileSync("tmux", ["-S", join(stateDir, "plugins/tmux/server.sock"), ...args], { encoding: "utf8" });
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

  test("refuses commands that reach beyond the session, and passes tmux's own errors on", async () => {
    const [{ id }, other] = [await daemon.sh("cat"), await daemon.sh("cat")];
    const otherPane = (await run(other.id, "display-message", "-p", "#{pane_id}")).body.output;
    for (const command of [
      ["kill-server"],
      ["kill-pane", "-t", otherPane],
      ["kill-pane", `-t${otherPane}`],
      ["list-panes", "-a"],
      ["select-layout", "nonsense"],
      ["select-layout", "0000,x"],
      ["resize-pane", "-x", "wide"],
    ]) {
      expect([command, (await run(id, ...command)).status]).toEqual([command, 400]);
    }
    expect((await run(id, "display-message", "-p", "x; kill-server\nkill-server")).body.output).toMatch(
      /^x; kill-server/,
    );
    expect((await daemon.sessions.get(other.id)).state).toBe("running");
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
    const { id } = await daemon.sh("echo ready; cat", { env: { PLANTED: "planted-secret-value" } });
    await daemon.sees(id, "ready");
    expect(plainTmux(daemon.stateDir, "show-environment", "-g")).not.toContain("planted");
    expect(processesWith("planted-secret-value")).toEqual([]);
  });

  test.each([
    ["its pane is killed beside a split", ["split-window", "cat", ";", "kill-pane", "-t", ".0"]],
    ["the server is killed", ["kill-server"]],
  ])("ends a session with the reason when %s", async (_how, command) => {
    const own = await startDaemon({ backend: "tmux" });
    const { id } = await own.sh("echo ready; cat");
    await own.sees(id, "ready");
    plainTmux(own.stateDir, ...command);
    expect(await own.ends(id)).toMatchObject({
      exit: { code: null, signal: null },
      reason: expect.stringContaining("tmux"),
    });
    await own.sees((await own.sh("echo again")).id, "again");
  });
});
