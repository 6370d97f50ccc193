import { constants } from "node:os";
import { describe, expect, test } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { BACKENDS } from "../../support/programs.js";

describe.each(BACKENDS)("driving a session on %s", (backend) => {
  const daemon = sharedDaemon({ backend, terminal: { scrollback: 100 } });

  test("keys are encoded for the mode that the program has chosen", async () => {
    const read = (bytes: number) => `head -c ${bytes} | od -An -c | tr -d ' '`;
    const { id } = await daemon.sh(
      `stty raw -echo; printf one; ${read(5)}; printf '\\033[?1htwo'; ${read(3)}`,
    );
    await daemon.sees(id, "one");
    await daemon.sessions.input(id, { keys: ["Up", "C-c", "Enter"] });
    await daemon.sees(id, "two");
    await daemon.sessions.input(id, { keys: ["Up"] });
    await daemon.ends(id);
    expect(await daemon.sees(id, "two")).toMatch(/one033\[A003\\r\s+two033OA/);
  });

  test("an unknown key or signal is refused with the nearest, and nothing is sent", async () => {
    const { id } = await daemon.sh("cat");
    await expect(daemon.sessions.input(id, { text: "no", keys: ["Entr"] })).rejects.toMatchObject({
      status: 400,
      hint: expect.stringContaining('"Enter"'),
    });
    await expect(daemon.sessions.signal(id, "SIGTREM")).rejects.toMatchObject({
      status: 400,
      hint: expect.stringContaining('"SIGTERM"'),
    });
    await daemon.sessions.input(id, { text: "yes" });
    expect(await daemon.sees(id, "yes")).toBe("yes");
  });

  test("a signal's number is taken only where Linux and macOS agree on it", async () => {
    const { id } = await daemon.sh("exec cat");
    await expect(daemon.sessions.signal(id, `${constants.signals.SIGUSR1}`)).rejects.toMatchObject({
      status: 400,
      hint: expect.stringContaining("SIGUSR1"),
    });
    await daemon.sessions.signal(id, "15");
    expect((await daemon.sessions.wait(id, { exit: true })).session.exit.signal).toBe("SIGTERM");
  });

  test.each(["a key", "a signal"])(
    "an interrupt by %s stops the shell's job, and not the shell",
    async (how) => {
      const { id } = await daemon.sessions.create({ command: ["sh", "-i"], env: { PS1: "ready> " } });
      await daemon.sessions.input(id, { text: `sh -c 'echo busy$((1 + 1)); exec sleep 300'\r` });
      await daemon.sees(id, "busy2");
      await (how === "a key"
        ? daemon.sessions.input(id, { keys: ["C-c"] })
        : daemon.sessions.signal(id, "INT"));
      await daemon.sessions.input(id, { text: "echo status=$?\r" });
      await daemon.sees(id, "status=130");
    },
  );

  test("a resize reaches the program, the screen and the record", async () => {
    const { id } = await daemon.sh("trap 'stty size' WINCH; stty size; while :; do sleep 0.05; done", {
      cols: 100,
      rows: 30,
    });
    await daemon.sees(id, "30 100");
    expect(await daemon.sessions.resize(id, { cols: 50, rows: 10 })).toMatchObject({ cols: 50, rows: 10 });
    await daemon.sees(id, "10 50");
    expect(await daemon.sessions.screen(id)).toMatchObject({ cols: 50, rows: 10 });
  });

  test("input that follows a run of resizes finds the last size", async () => {
    const { id } = await daemon.sh('while read -r line; do echo "is $(stty size)"; done');
    for (const cols of [100, 110, 120]) await daemon.sessions.resize(id, { cols, rows: 30 });
    await daemon.sessions.input(id, { keys: ["Enter"] });
    expect(await daemon.sees(id, /is \d+ \d+/)).toContain("is 30 120");
  });

  test("the screen gives text, cursor and title, and history on request", async () => {
    const { id } = await daemon.sh(`seq 1 9; printf '\\033]2;my title\\007\\033[31m漢🎉0123456789'; cat`, {
      cols: 10,
      rows: 4,
    });
    await daemon.sees(id, "0123456789");
    expect(await daemon.sessions.screen(id)).toEqual({
      text: "8\n9\n漢🎉012345\n6789",
      cursor: { x: 4, y: 3, visible: true },
      cols: 10,
      rows: 4,
      title: "my title",
    });
    expect((await daemon.sessions.screen(id, { scrollback: 2, unwrap: true })).text).toBe(
      "6\n7\n8\n9\n漢🎉0123456789",
    );
  });

  test("a wait matches at once what is already true, and later what becomes true", async () => {
    const { id } = await daemon.sh("echo first; read -r line; echo code 404; cat");
    await daemon.sees(id, "first");
    expect((await daemon.sessions.wait(id, { text: "first", timeout_ms: 0 })).matched).toBe(true);
    expect((await daemon.sessions.wait(id, { text: "code", timeout_ms: 50 })).matched).toBe(false);
    const waiting = daemon.sessions.wait(id, { regex: "^code \\d+$" });
    await daemon.sessions.input(id, { keys: ["Enter"] });
    expect(await waiting).toMatchObject({ matched: true, session: { id, state: "running" } });
  });

  test("a wait sees a line that a flood scrolls out of the history at once", async () => {
    const { id } = await daemon.sh("echo ready; read -r line; seq 1 50000; echo needle; seq 1 200000; cat");
    await daemon.sees(id, "ready");
    const waits = [
      daemon.sessions.wait(id, { text: "needle" }),
      daemon.sessions.wait(id, { regex: "^ne+dle$" }),
    ];
    await daemon.sessions.wait(id, { regex: "never", timeout_ms: 100 });
    await daemon.sessions.input(id, { keys: ["Enter"] });
    expect((await Promise.all(waits)).map(({ matched }) => matched)).toEqual([true, true]);
  });

  test("a wait for text ends when the session does", async () => {
    const { id } = await daemon.sh("echo other");
    expect(await daemon.sessions.wait(id, { text: "never", timeout_ms: 3_600_000 })).toMatchObject({
      matched: false,
      session: { state: "exited" },
    });
  });

  test("a wait for quiet holds out while there is output", async () => {
    const { id } = await daemon.sh("while :; do echo tick; sleep 0.02; done");
    expect((await daemon.sessions.wait(id, { idle_ms: 20_000, timeout_ms: 200 })).matched).toBe(false);
    await daemon.sessions.signal(id, "STOP");
    expect((await daemon.sessions.wait(id, { idle_ms: 200 })).matched).toBe(true);
  });

  test("a regex that would run for ever is refused, and the next one is served", async () => {
    const { id } = await daemon.sh(`echo ${"a".repeat(60)}!; cat`);
    await daemon.sees(id, "!");
    await expect(daemon.sessions.wait(id, { regex: "^(a+)+$" })).rejects.toMatchObject({
      code: "regex_too_slow",
      status: 400,
    });
    await expect(daemon.sessions.wait(id, { regex: "(" })).rejects.toMatchObject({ code: "invalid_request" });
    await daemon.sees(id, /a+!/);
  });
});
