import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startDaemon, type TestDaemon } from "../../support/daemon.js";
import { isAlive, processesWith } from "../../support/processes.js";
import { has } from "../../support/programs.js";
import { scratch } from "../../support/scratch.js";
import { daemonFor, hostReport } from "../../support/ssh/daemon.js";
import { startProxy } from "../../support/ssh/proxy.js";
import { sharedSshd } from "../../support/ssh/sshd.js";

const becomes = (daemon: TestDaemon, id: string, state: string) =>
  expect.poll(async () => (await daemon.sessions.get(id)).state, { interval: 100 }).toBe(state);
const UNTIL_GO = "echo before; until [ -e go ]; do sleep 0.05; done";

describe.skipIf(!has("sshd") || !has("tmux"))("a link that fails", () => {
  const sshd = sharedSshd();

  async function behindProxy(host: object = {}, options: object = {}) {
    const proxy = await startProxy(sshd.host.port);
    const cwd = scratch();
    const start = (stateDir?: string) => daemonFor(sshd, { port: proxy.port, ...host }, options, stateDir);
    return { proxy, cwd, start, daemon: await start(), go: () => writeFileSync(join(cwd, "go"), "") };
  }

  /** A tmux that runs `script` in place of one command. `$here` is a folder that lasts as long as the test. */
  function tmuxWith(command: string, script: string) {
    const here = scratch();
    const text = `#!/bin/sh\nhere=${here}\ncase "$*" in *${command}*) ${script} ;; esac\nexec tmux "$@"\n`;
    writeFileSync(join(here, "tmux"), text, { mode: 0o755 });
    return { here, tmux: join(here, "tmux") };
  }

  async function leavesNothing(id: string) {
    await expect.poll(() => readdirSync(join(sshd.home, ".agentd-ssh"))).not.toContain(id);
    await expect.poll(() => processesWith(id), { interval: 200 }).toEqual([]);
  }

  test.each(["this", "the next"])("during a start has %s daemon end the program", async (which) => {
    const { tmux } = tmuxWith("new-session", 'exec tmux "$@" >/dev/null');
    const { proxy, daemon, cwd, start } = await behindProxy({ tmux });
    const command = ["sh", "-c", `trap '' HUP; touch "$AGENTD_SESSION.$$"; exec sleep 600`];
    const creating = daemon.http("POST", "/v1/sessions", { command, cwd });
    await expect.poll(() => readdirSync(cwd)).toHaveLength(1);
    const [id, pid] = readdirSync(cwd)[0].split(".");
    proxy.cut();
    expect((await creating).status).toBe(503);
    if (which === "the next") {
      await daemon.http("DELETE", `/v1/sessions/${id}`);
      await daemon.close();
    }
    // As a power cut leaves one, which must not hide the others.
    writeFileSync(join(daemon.stateDir, "plugins/ssh/damaged.json"), "");
    proxy.mend();
    const next = which === "the next" ? await start(daemon.stateDir) : undefined;
    await leavesNothing(id);
    expect(isAlive(Number(pid))).toBe(false);
    if (next) expect((await next.http("GET", `/v1/sessions/${id}`)).status).toBe(404);
  });

  test("just after an exit leaves nothing on the host", async () => {
    const hold = 'mkdir "$here/held" && { while [ -d "$here" ]; do sleep 0.05; done; exit; }';
    const { here, tmux } = tmuxWith("kill-server", hold);
    const { proxy, daemon } = await behindProxy({ tmux });
    const { id } = await daemon.sh("true");
    await expect.poll(() => existsSync(join(here, "held"))).toBe(true);
    proxy.cut();
    proxy.mend();
    await leavesNothing(id);
  });

  test("by a cut is no exit: the program runs on, and its screen is redrawn", async () => {
    const { proxy, daemon, cwd, go } = await behindProxy();
    const { id } = await daemon.sh(`${UNTIL_GO}; seq 30000; touch printed; read -r code; exit $code`, {
      cwd,
    });
    await daemon.sees(id, "before");
    proxy.cut();
    await becomes(daemon, id, "disconnected");
    go();
    await expect.poll(() => existsSync(join(cwd, "printed"))).toBe(true);
    proxy.mend();
    await becomes(daemon, id, "running");
    await daemon.sees(id, "30000");
    await daemon.sessions.input(id, { text: "9\n" });
    expect((await daemon.ends(id)).exit).toMatchObject({ code: 9 });
  });

  test("by a stall is found by keepalive, and an exit in the meantime keeps its status", async () => {
    const { proxy, daemon, cwd, go } = await behindProxy({}, { keepaliveMs: 1000 });
    const { id } = await daemon.sh(`${UNTIL_GO}; echo after; exit 5`, { cwd });
    await daemon.sees(id, "before");
    proxy.stall();
    go();
    await becomes(daemon, id, "disconnected");
    proxy.mend();
    expect((await daemon.ends(id)).exit).toMatchObject({ code: 5 });
    expect((await daemon.sessions.screen(id)).text).toMatch(/^before\nafter\s*$/);
    await expect.poll(() => processesWith(id), { interval: 200 }).toEqual([]);
  });

  test("ends a session that has no tmux, once the host can be reached to be sure", async () => {
    const { proxy, daemon } = await behindProxy({ tmux: "no-such-tmux" });
    const { id } = await daemon.sh("trap '' HUP; echo pid $$.; exec sleep 600");
    const pid = Number(/pid (\d+)/.exec(await daemon.sees(id, /pid \d+\./))[1]);
    expect((await daemon.sessions.get(id)).capabilities.persistence).toBe(false);
    expect(await daemon.story(id, "warning")).toEqual([expect.stringContaining("not persistent")]);
    proxy.cut();
    await becomes(daemon, id, "disconnected");
    proxy.mend();
    expect((await daemon.ends(id)).reason).toContain("not persistent");
    expect(isAlive(pid)).toBe(false);
  });

  test("a new daemon gets a session back, and learns of one whose tmux has gone", async () => {
    const { daemon, start } = await behindProxy();
    const [kept, lost] = [await daemon.sh("echo before; cat"), await daemon.sh("cat")];
    await daemon.sees(kept.id, "before");
    await daemon.close();
    execFileSync("tmux", ["-S", "socket", "kill-server"], { cwd: join(sshd.home, ".agentd-ssh", lost.id) });
    const next = await start(daemon.stateDir);
    await becomes(next, kept.id, "running");
    await next.sessions.input(kept.id, { text: "after\n" });
    await next.sees(kept.id, /before\nafter\nafter/);
    await next.ends(lost.id);
    expect(existsSync(join(sshd.home, ".agentd-ssh", lost.id))).toBe(false);
  });

  test("a tmux that fails on the host, as in mid-upgrade, does not make its session gone", async () => {
    const broken = '[ -e "$here/mended" ] || { echo "protocol version mismatch" >&2; exit 1; }';
    const { here, tmux } = tmuxWith("list-clients", broken);
    const { daemon, start } = await behindProxy({ tmux });
    const { id } = await daemon.sh("cat");
    await daemon.close();
    const next = await start(daemon.stateDir);
    await expect.poll(async () => (await next.sessions.get(id)).reason).toMatch(/version mismatch|gone/);
    expect((await next.sessions.get(id)).state).toBe("disconnected");
    writeFileSync(join(here, "mended"), "");
    await becomes(next, id, "running");
  });

  test("makes the backend unavailable, with the fix, until it is back", async () => {
    const proxy = await startProxy(sshd.host.port);
    proxy.cut();
    const options = { ...sshd.options, hosts: { box: { ...sshd.host, port: proxy.port } } };
    const daemon = await startDaemon({ backend: "pty", plugins: { pty: {}, ssh: { options } } });
    const create = () => daemon.http("POST", "/v1/sessions", { backend: "ssh", command: ["true"] });
    expect((await create()).body.error).toMatchObject({
      code: "backend_unavailable",
      message: expect.stringContaining(`cannot reach "box" at 127.0.0.1 port ${proxy.port}`),
      hint: expect.stringContaining("sshd"),
    });
    proxy.mend();
    await expect.poll(async () => (await create()).status, { interval: 200 }).toBe(201);
  });

  test("a session waits, with the reason, while its host's name leads elsewhere", async () => {
    const { daemon, start } = await behindProxy();
    const { id } = await daemon.sh("cat");
    await daemon.close();
    const misled = await daemonFor(sshd, {}, {}, daemon.stateDir);
    await expect.poll(async () => (await misled.sessions.get(id)).reason).toContain('"box" now leads to');
    await becomes(misled, id, "disconnected");
    await misled.close();
    await becomes(await start(daemon.stateDir), id, "running");
  });

  test.each([1, 10])(
    "by a stall does not lose a stop, with %i channels to a connection",
    async (channelsPerConnection) => {
      const options = { answerTimeoutMs: 500, keepaliveMs: 600_000, channelsPerConnection };
      const { proxy, daemon: patient } = await behindProxy();
      const { id } = await patient.sh("cat");
      await patient.close();
      // A recovery that a busy machine makes miss the short limit is tried again, where a start would fail.
      const daemon = await daemonFor(sshd, { port: proxy.port }, options, patient.stateDir);
      await becomes(daemon, id, "running");
      proxy.stall();
      await daemon.sessions.stop(id);
      expect((await daemon.ends(id)).reason).toContain("stopped once that is back");
      await daemon.close();
      proxy.mend();
      await daemonFor(sshd, { port: proxy.port }, {}, daemon.stateDir);
      await expect.poll(() => readdirSync(join(sshd.home, ".agentd-ssh"))).not.toContain(id);
    },
  );

  test("by a stall shows in the hosts route", async () => {
    const { proxy, daemon } = await behindProxy({}, { answerTimeoutMs: 500, keepaliveMs: 600_000 });
    await expect.poll(() => hostReport(daemon)).toMatchObject({ reachable: true });
    proxy.stall();
    expect(await hostReport(daemon)).toMatchObject({ reachable: false, connections: 0 });
  });
});
