import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import type { TestDaemon } from "../../support/daemon.js";
import { isAlive, processesWith } from "../../support/processes.js";
import { has } from "../../support/programs.js";
import { scratch } from "../../support/scratch.js";
import { openShell } from "../../support/shells.js";
import { daemonFor, hostReport } from "../../support/ssh/daemon.js";
import { sharedSshd, startSshd } from "../../support/ssh/sshd.js";

describe.skipIf(!has("sshd") || !has("tmux"))("sessions over ssh", () => {
  const sshd = sharedSshd();
  const leftOnHost = () => readdirSync(join(sshd.home, ".agentd-ssh"));

  describe.each([
    ["with tmux", "tmux"],
    ["without tmux", false],
  ])("%s", (_, tmux) => {
    test("exec, interrupts and approvals work in a remote shell", async () => {
      const daemon = await daemonFor(sshd, { tmux });
      const shell = await openShell(daemon, { security_level: "restricted" });
      expect(await shell.exec("pwd; (exit 3)")).toMatchObject({
        exit_code: 3,
        output: expect.stringContaining(shell.folder),
      });

      const sleeping = await shell.start("sh -c 'echo asleep; exec sleep 600'", "asleep");
      await daemon.http("POST", `/v1/sessions/${shell.id}/signal`, { signal: "SIGINT" });
      expect(await shell.ended(sleeping)).toMatchObject({ exit_code: 130 });

      const held = await shell.agent.exec("touch made", { wait_ms: 0 });
      await expect.poll(async () => (await shell.get(held)).approval_id).toBeTruthy();
      expect(shell.has("made")).toBe(false);
      await daemon.http("POST", `/v1/approvals/${(await shell.get(held)).approval_id}`, {
        decision: "approve",
      });
      await shell.ended(held);
      expect(shell.has("made")).toBe(true);
    });

    test("a terminal query gets exactly one answer", async () => {
      const daemon = await daemonFor(sshd, { tmux });
      const { id } = await daemon.sh(
        String.raw`stty raw -echo; printf '\033[6n'; head -c 6 | tr '\033' E; printf ' more:'; head -c 1; echo .`,
      );
      await daemon.sees(id, "E[1;1R more:");
      await daemon.sessions.input(id, { text: "x" });
      await daemon.sees(id, "more:x.");
    });

    test.runIf(process.platform === "linux")(
      "on Linux, stopping ends background jobs and detached children, and leaves no file",
      async () => {
        const daemon = await daemonFor(sshd, { tmux });
        const { id } = await daemon.sh(
          'set -m; env -i nohup sleep 600 >/dev/null 2>&1 & a=$!; b=$(setsid sleep 600 >/dev/null 2>&1 & echo $!); echo "pids $$ $a $b."; wait',
        );
        const pids = /pids (.*)\./
          .exec(await daemon.sees(id, /pids .*\./))[1]
          .split(" ")
          .map(Number);
        expect(pids.map(isAlive)).toEqual([true, true, true]);
        await daemon.sessions.stop(id);
        expect(pids.filter(isAlive)).toEqual([]);
        await expect.poll(leftOnHost).toEqual([]);
        await expect.poll(() => processesWith(id), { interval: 200 }).toEqual([]);
      },
    );
  });

  test("variables arrive whole, and are in no command line, file or screen", async () => {
    const daemon = await daemonFor(sshd);
    const secret = `hush-${Math.random()} Ё'"$(x)\\\n${"y".repeat(30_000)}`;
    const { id } = await daemon.sh(`printf %s "$SECRET" >secret; echo "saved \${TMUX-alone}"; read -r _`, {
      env: { SECRET: secret },
    });
    expect(await daemon.sees(id, "saved alone")).not.toContain("hush");
    expect(readFileSync(join(sshd.home, "secret"), "utf8")).toBe(secret);
    expect(processesWith(secret.slice(0, 16))).toEqual([]);
    expect(readdirSync(join(sshd.home, ".agentd-ssh", id)).sort()).toEqual(["keeper", "socket", "tmux.conf"]);
    const global = execFileSync("tmux", ["-S", "socket", "show-environment", "-g"], {
      cwd: join(sshd.home, ".agentd-ssh", id),
    });
    const entry = readFileSync(join(daemon.stateDir, "plugins/ssh", `${id}.json`));
    expect(`${global}${entry}${daemon.logged}`).not.toContain("hush");
  });

  test("a companion opens on its parent's host, with or without tmux, and is recovered as itself", async () => {
    const stateDir = scratch();
    const hosts = { box: sshd.host, bare: { ...sshd.host, tmux: false } };
    const daemon = await daemonFor(sshd, {}, { hosts }, stateDir);
    const script = 'while read -r line; do echo "$line in $PWD."; done';
    async function expectAnswer(from: TestDaemon, id: string, line: string) {
      await expect.poll(async () => (await from.sessions.get(id)).state).toBe("running");
      await from.sessions.input(id, { text: `${line}\n` });
      await from.sees(id, `${line} in /usr.`);
    }
    const bare = await daemon.sh(script, { options: { host: "bare" }, cwd: "/usr" });
    const besideBare = await daemon.sh(script, { parent: bare.id });
    await expectAnswer(daemon, besideBare.id, "one");
    expect(await daemon.sessions.get(besideBare.id)).toMatchObject({
      details: { host: "bare" },
      capabilities: { persistence: false },
    });

    const parent = await daemon.sh(script, { options: { host: "box" }, cwd: "/usr" });
    const companion = await daemon.sh(script, { parent: parent.id });
    await daemon.close();
    const next = await daemonFor(sshd, {}, { hosts }, stateDir);
    await expectAnswer(next, companion.id, "two");
    await next.sessions.stop(companion.id);
    await expectAnswer(next, parent.id, "three");
    await expectAnswer(next, (await next.sh(script, { parent: parent.id })).id, "four");
  });

  test.each([
    ["Linux", "C.UTF-8"],
    ["Darwin", "en_US.UTF-8"],
  ])("with no locale, a host that says %s gets %s", async (system, locale) => {
    const bin = scratch();
    writeFileSync(join(bin, "uname"), `#!/bin/sh\necho ${system}\n`, { mode: 0o755 });
    const daemon = await daemonFor(sshd, { tmux: false });
    const { id } = await daemon.sh('echo "<$LANG>"', { env: { PATH: `${bin}:/usr/bin:/bin`, LANG: "" } });
    expect(await daemon.sees(id, /<.*>/)).toContain(`<${locale}>`);
  });

  test("a folder is taken from the remote home, and a fault in the request is named", async () => {
    const daemon = await daemonFor(sshd);
    mkdirSync(join(sshd.home, "a #{b};"));
    await daemon.sees((await daemon.sh("pwd", { cwd: "~/a #{b};" })).id, join(sshd.home, "a #{b};"));
    const refusal = async (request: object) =>
      (await daemon.http("POST", "/v1/sessions", request)).body.error;
    expect(await refusal({ cwd: "nowhere" })).toMatchObject({ code: "folder_not_found" });
    expect(await refusal({ command: ["no-such-program"] })).toMatchObject({ code: "program_not_found" });
    expect(await refusal({ env: { "a;b": "" } })).toMatchObject({ code: "invalid_request" });
    expect(await refusal({ options: { host: "127.0.0.1" } })).toMatchObject({
      code: "invalid_request",
      hint: expect.stringContaining("box"),
    });
    await expect.poll(leftOnHost).toEqual([]);
  });

  test("the session follows its pane when a person splits it, and ends when they close it", async () => {
    const daemon = await daemonFor(sshd);
    const { id } = await daemon.sh("cat", { cols: 81, rows: 24 });
    const tmux = (...command: string[]) =>
      execFileSync("tmux", ["-S", "socket", ...command], { cwd: join(sshd.home, ".agentd-ssh", id) });
    tmux("split-window", "-h", "cat");
    await expect.poll(async () => (await daemon.sessions.get(id)).cols).toBe(40);
    tmux("kill-pane", "-t", "%0");
    expect((await daemon.ends(id)).reason).toContain("tmux session has ended");
    await expect.poll(leftOnHost).toEqual([]);
  });

  test("30 sessions run on one host, over few connections, which expire when idle", async () => {
    const daemon = await daemonFor(sshd, {}, { idleTimeoutMs: 500 });
    const sessions = await Promise.all(
      Array.from({ length: 30 }, () => daemon.sh('read -r line; echo "got $line"')),
    );
    const { channels, connections } = await hostReport(daemon);
    expect(channels).toBe(30);
    expect(connections).toBeLessThanOrEqual(4);
    await Promise.all(
      sessions.map(async ({ id }) => {
        await daemon.sessions.input(id, { text: `${id}\n` });
        await daemon.sees(id, `got ${id}`);
      }),
    );
    await expect.poll(leftOnHost).toEqual([]);
    await expect.poll(sshd.connections, { interval: 300 }).toBe(0);
  });

  test("a server with a lower channel limit gets more connections", async () => {
    const strict = await startSshd(["MaxSessions 1"]);
    onTestFinished(() => strict.close());
    const daemon = await daemonFor(strict, { tmux: false });
    const sessions = await Promise.all([1, 2, 3].map(() => daemon.sh("echo up; read -r _")));
    for (const { id } of sessions) await daemon.sees(id, "up");
  });

  test.skipIf(!has("fish"))("the login shell may be fish, with start-up files that print", async () => {
    const fishy = await startSshd([
      `ForceCommand printf hello; exec fish --no-config -c "$SSH_ORIGINAL_COMMAND"`,
    ]);
    onTestFinished(() => fishy.close());
    const daemon = await daemonFor(
      fishy,
      {},
      { hosts: { box: fishy.host, bare: { ...fishy.host, tmux: false } } },
    );
    for (const host of ["box", "bare"]) {
      const { id } = await daemon.sh("exit 7", { options: { host } });
      expect((await daemon.ends(id)).exit).toMatchObject({ code: 7 });
    }
  });
});
