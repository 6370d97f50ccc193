import { execFileSync, spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { castOf, numberedLines } from "../support/casts.js";
import { newUser } from "../support/cli.js";
import { gatesIn } from "../support/gates.js";
import { isAlive, parentOf, signalOwn } from "../support/processes.js";
import { BACKENDS } from "../support/programs.js";
import { longTest, testOn, variantsOf } from "../support/scale.js";
import { plainTerminal, written } from "../support/screen.js";
import { join } from "../support/viewer.js";

/** A daemon in a process of its own, which a test can kill. */
async function served(backend: string, config: object = {}) {
  const user = newUser({ "agentd.config.json": JSON.stringify({ plugins: { [backend]: {} }, ...config }) });
  let daemon = await user.serve();
  const client = user.client();
  const { sessions } = client;
  return {
    user,
    client,
    sessions,
    gates: gatesIn(user.home),
    sh: (script: string) => sessions.create({ command: ["sh", "-c", script] }),
    sees: async (id: string, text: string) => expect((await sessions.wait(id, { text })).matched).toBe(true),
    history: async (id: string) => (await sessions.screen(id, { scrollback: 10_000 })).text,
    signal: (signal: NodeJS.Signals) => daemon.child.kill(signal),
    async kill(signal: NodeJS.Signals) {
      daemon.child.kill(signal);
      await daemon.done;
    },
    async start() {
      daemon = await user.serve();
      // A daemon serves before a slow recovery is over.
      await expect.poll(() => sessions.list({ state: "disconnected" })).toEqual([]);
    },
  };
}

describe.each(BACKENDS)("on %s", (backend) => {
  test.each(variantsOf(["SIGKILL", "SIGTERM"] as const))(
    "a session keeps its process, screen, history and modes through %s",
    async (signal) => {
      const d = await served(backend);
      const { gates } = d;
      const { id } =
        await d.sh(String.raw`echo pid=$$; seq 1 100; printf '\033[?2004h\033[?1002h\033[?1006h\033]2;kept\007'; echo before
      ${gates.await("away")}; seq 101 200; printf '\033[?1h\033[31mmeanwhile'; ${gates.mark("printed")}; read -r line; echo " pid=$$"; cat`);
      await d.sees(id, "before");
      const [first] = (await d.history(id)).split("\n");

      await d.kill(signal);
      gates.open("away");
      await gates.reached("printed");
      await d.start();

      await d.sees(id, "meanwhile");
      const expected = `${first}\r\n${numberedLines(1, 100)}before\r\n${numberedLines(101, 200)}meanwhile`;
      expect(await d.history(id)).toBe(expected.replaceAll("\r", ""));
      expect(await d.sessions.screen(id)).toMatchObject({ title: "kept", cursor: { x: 9, y: 23 } });
      const terminal = plainTerminal(80, 24);
      await written(terminal, (await join(d.user.endpoint(), id)).messages[1]);
      expect(terminal.modes).toMatchObject({
        bracketedPasteMode: true,
        mouseTrackingMode: "drag",
        applicationCursorKeysMode: true,
      });
      expect(
        terminal.buffer.active
          .getLine(terminal.buffer.active.length - 1)
          .getCell(0)
          .getFgColor(),
      ).toBe(1);

      const { output, markers } = await castOf(d.client, id);
      if (backend === "pty")
        expect([output.replace(/\x1b\[[?\d]+[hm]|\x1b\].*?\x07/g, ""), markers]).toEqual([expected, []]);
      else expect(markers).toEqual([expect.stringMatching(/^gap/)]);

      await d.sessions.input(id, { keys: ["Enter"] });
      await d.sees(id, ` ${first}`);
    },
  );

  testOn(backend)("a full-screen program gets both of its screens back", async () => {
    const d = await served(backend);
    const { id } = await d.sh(
      String.raw`stty -echo; seq 1 40; printf 'prompt> \033[?1049h\033[3;5Hfull screen'; read -r line; printf '\033[?1049lback'; cat`,
    );
    await d.sees(id, "full screen");
    const before = await d.sessions.screen(id);
    await d.kill("SIGKILL");
    await d.start();
    // Some versions of tmux give a line with the blank cells that they have allocated for it.
    const after = await d.sessions.screen(id);
    expect({ ...after, text: after.text.trimEnd() }).toEqual(before);
    await d.sessions.input(id, { keys: ["Enter"] });
    await d.sees(id, "back");
    expect(await d.history(id)).toBe(`${numberedLines(1, 40).replaceAll("\r", "")}prompt> back`);
  });

  test("a session that ended meanwhile has its real status and its last output", async () => {
    const d = await served(backend);
    const { gates } = d;
    const scripts = ["exit 42", "kill -TERM $$"].map(
      (end) => `echo pid=$$.; ${gates.await("away")}; echo last words; ${end}`,
    );
    const ids = await Promise.all(scripts.map(async (script) => (await d.sh(script)).id));
    for (const id of ids) await d.sees(id, ".");
    const pids = await Promise.all(ids.map(async (id) => Number(/\d+/.exec(await d.history(id))?.[0])));

    await d.kill("SIGKILL");
    gates.open("away");
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
    await d.start();
    const ended = await Promise.all(
      ids.map(async (id) => (await d.sessions.wait(id, { exit: true })).session.exit),
    );
    expect(ended).toEqual([
      { code: 42, signal: null },
      { code: null, signal: "SIGTERM" },
    ]);
    for (const id of ids) expect(await d.history(id)).toContain("last words");
  });

  testOn(backend)("a program that was being held back runs on when the daemon is killed", async () => {
    const d = await served(backend);
    const { id } = await d.sh(`read -r line; seq -f %.0f 1 1500000; ${d.gates.mark("finished")}; cat`);
    const viewer = await join(d.user.endpoint(), id, "?lossless=1&ack=1");
    viewer.type("\r");
    await d.sees(id, "0000");
    await d.sessions.wait(id, { idle_ms: 300 });
    await d.kill("SIGKILL");
    await d.gates.reached("finished");
    await d.start();
    await d.sees(id, "1500000");
    if (backend === "pty")
      expect((await castOf(d.client, id)).output === `\r\n${numberedLines(1, 1_500_000)}`).toBe(true);
  });

  test.skipIf(spawnSync("prlimit", ["--version"]).status !== 0)(
    "an exit that the disk would not take is still there for the next daemon",
    async () => {
      const d = await served(backend);
      const { id } = await d.sh("read -r line; echo last words; exit 7");
      execFileSync("prlimit", ["--pid", `${d.user.record().pid}`, "--fsize=1:unlimited"]);
      await d.sessions.input(id, { keys: ["Enter"] });
      await d.sessions.wait(id, { exit: true });
      await d.kill("SIGKILL");
      await d.start();
      expect((await d.sessions.wait(id, { exit: true })).session.exit).toEqual({ code: 7, signal: null });
      expect(await d.history(id)).toContain("last words");
    },
  );

  testOn(backend)("with recording off, the screen still comes back", async () => {
    const d = await served(backend, { recording: { enabled: false } });
    const { id } = await d.sh("seq 1 3; cat");
    await d.sees(id, "3");
    for (const signal of ["SIGKILL", "SIGTERM", "SIGKILL"] as const) {
      await d.kill(signal);
      await d.start();
      expect(await d.history(id)).toBe("1\n2\n3");
    }
    await expect(castOf(d.client, id)).rejects.toMatchObject({ status: 404 });
  });
});

describe("the pty host", () => {
  test("never blocks a program while the daemon is away, and marks what it could not keep", async () => {
    const d = await served("pty", { plugins: { pty: { options: { spillSize: "1m" } } } });
    const { id } = await d.sh(
      `echo ready; ${d.gates.await("away")}; seq -f %.0f 1 1000000; ${d.gates.mark("finished")}; read -r line; echo after; cat`,
    );
    await d.sees(id, "ready");
    await d.kill("SIGKILL");
    d.gates.open("away");
    await d.gates.reached("finished");
    await d.start();
    await d.sees(id, "1000000");

    // The count of bytes is still in step with the host's, so a second crash repeats nothing.
    await d.kill("SIGKILL");
    await d.start();
    const { output, markers } = await castOf(d.client, id);
    const all = numberedLines(1, 1_000_000);
    // At a gap, CAN ends whatever sequence was cut short.
    const kept = output.slice("ready\r\n\x18".length);
    expect(all.endsWith(kept) && kept.length > 2_000_000).toBe(true);
    expect(markers).toEqual([`gap: ${all.length - kept.length} bytes of output not recorded`]);
  });

  longTest("lets a program run on while the daemon is frozen", async () => {
    const d = await served("pty");
    const { id } = await d.sh(`${d.gates.await("frozen")}; seq 1 500000; ${d.gates.mark("finished")}; cat`);
    d.signal("SIGSTOP");
    try {
      d.gates.open("frozen");
      await d.gates.reached("finished");
    } finally {
      d.signal("SIGCONT");
    }
    await d.sees(id, "500000");
    expect((await castOf(d.client, id)).output === numberedLines(1, 500_000)).toBe(true);
  });

  test("answers a query that a program is still waiting on, and none that it has had answered", async () => {
    const d = await served("pty");
    const ask = String.raw`printf '\033[5n'`;
    const { id } = await d.sh(
      `stty raw -echo; ${ask}; head -c 4 >/dev/null; printf one; ${d.gates.await("away")}; ${ask}; ${d.gates.mark("asked")}; cat -v`,
    );
    await d.sees(id, "one");
    await d.kill("SIGKILL");
    d.gates.open("away");
    await d.gates.reached("asked");
    await d.start();
    await d.sees(id, "[0n");
    await d.sessions.input(id, { text: "!" });
    await d.sees(id, "!");
    expect(await d.history(id)).toBe("one^[[0n!");
  });

  test.each(["with the daemon running", "with the daemon too, as in a reboot"])(
    "ends its sessions with the reason when it dies %s",
    async (when) => {
      const d = await served("pty");
      const { id, details } = await d.sh("echo kept; cat");
      await d.sees(id, "kept");
      const isReboot = when.includes("reboot");
      if (isReboot) await d.kill("SIGKILL");
      signalOwn(parentOf(Number(details.pid)), d.user.stateDir, "SIGKILL");
      if (isReboot) await d.start();

      const { session } = await d.sessions.wait(id, { exit: true });
      expect(session).toMatchObject({
        exit: { code: null, signal: null },
        reason: expect.stringMatching(/died/),
      });
      expect([await d.history(id), (await castOf(d.client, id)).output]).toEqual(["kept", "kept\r\n"]);
      await d.sees((await d.sh("echo fresh")).id, "fresh");
    },
  );
});
