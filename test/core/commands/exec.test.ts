import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "agentd/plugin";
import { describe, expect, test } from "vitest";
import { castOf } from "../../support/casts.js";
import { sharedDaemon } from "../../support/daemon.js";
import { isAlive } from "../../support/processes.js";
import { BACKENDS, has } from "../../support/programs.js";
import { variantsOf } from "../../support/scale.js";
import { ROOT } from "../../support/scratch.js";
import { scriptedBackend } from "../../support/scripted-backend.js";
import { bytesOnly, openShell } from "../../support/shells.js";
import { join as joinTerminal } from "../../support/viewer.js";
import { IS_OLD_BASH } from "./bash.js";

const { cases } = JSON.parse(readFileSync(join(ROOT, "test/fixtures/exec.json"), "utf8"));

/** No terminal at all: the shell reads a pipe, and draws no prompt. */
const piped: Plugin = {
  name: "piped",
  apiVersion: 1,
  capabilities: { terminal_streaming: true, interactive: true },
  setup: () => ({
    backend: {
      async start({ command }, sink) {
        const child = spawn("sh", ["-c", 'exec "$@" 2>&1', "sh", ...command]);
        child.stdout.on("data", sink.output);
        child.on("close", (code, signal) => sink.exited({ code, signal }));
        return { stop: async () => void child.kill(), write: async (bytes) => void child.stdin.write(bytes) };
      },
    },
  }),
};

const daemon = sharedDaemon({
  backend: "pty",
  plugins: {
    ...Object.fromEntries(BACKENDS.map((name) => [name, {}])),
    bytes: { use: bytesOnly },
    piped: { use: piped },
    blind: { use: scriptedBackend({}).plugin },
  },
});

describe.each(BACKENDS)("the cases, in bash on %s", (backend) => {
  test.each(cases)("$name", async ({ steps }) => {
    const shell = await openShell(daemon, { backend });
    for (const { command, ...expected } of steps)
      expect(await shell.exec(command)).toMatchObject({ state: "done", truncated: false, ...expected });
    await daemon.sessions.delete(shell.id);
  });
});

describe.each([...BACKENDS, "bytes"])("on %s", (backend) => {
  test("a viewer, the screen and the recording have the command and its output as if typed", async () => {
    const shell = await openShell(daemon, { backend, cols: 30 });
    await daemon.sees(shell.id, "$");
    const viewer = await joinTerminal(daemon, shell.id);
    await shell.exec("echo one");
    await shell.exec("for i in a b\ndo echo $i; done");
    const expected = "$ echo one\none\n$ for i in a b\n> do echo $i; done\na\nb\n$";
    await expect.poll(async () => (await viewer.drawn()).trim()).toBe(expected);
    expect((await daemon.sessions.screen(shell.id, { scrollback: 100 })).text.trim()).toBe(expected);
    const cast = await castOf(daemon.client, shell.id);
    expect(cast.markers).toEqual([]);
    expect(viewer.live().toString() + cast.output).not.toMatch(/agentd|6973/);
  });

  test("a long command is running, and can be polled and answered", async () => {
    const { agent } = await openShell(daemon, { backend });
    const asking = await agent.start("read -p 'Go on? ' answer; echo \"got $answer\"", "Go on?");
    await agent.type("y\r");
    expect(await agent.client.commands.get(asking.session_id, asking.id, { wait_ms: 30_000 })).toMatchObject({
      state: "done",
      exit_code: 0,
      output: "Go on? y\ngot y\n",
    });

    const repl = await agent.start("NODE_REPL_HISTORY= node", "> ");
    await agent.type("console.log(6 * 7)\r");
    await expect.poll(async () => (await agent.get(repl)).output).toContain("42");
    await agent.type(".exit\r");
    expect(await agent.ended(repl)).toMatchObject({ state: "done", exit_code: 0 });
  });

  test("a time limit stops a command that ignores Ctrl-C, and the shell lives on", async () => {
    const shell = await openShell(daemon, { backend });
    await shell.exec("kept=yes");
    const result = await shell.exec(`sh -c 'trap "" INT QUIT; echo $$; exec sleep 500'`, { timeout_ms: 200 });
    expect(result).toMatchObject({ state: "timed_out", reason: "it ran past its limit of 200 ms" });
    await expect.poll(() => isAlive(Number.parseInt(result.output, 10))).toBe(false);
    expect((await shell.exec("echo $kept")).output).toBe("yes\n");
  });

  test("what is not at a shell gets a 409, and nothing is typed into it", async () => {
    const { id } = await daemon.sh("echo ready; exec cat", { backend });
    await daemon.sees(id, "ready");
    const refusal = await daemon.http("POST", `/v1/sessions/${id}/exec`, { command: "echo hi" });
    expect(refusal).toMatchObject({ status: 409, body: { error: { code: "not_at_shell" } } });
    expect((await daemon.sessions.screen(id)).text).toBe("ready");
    expect(await daemon.client.commands.list(id)).toEqual([]);
  });

  test.each(["before", "after"])("a person's program is left alone, %s the first exec", async (when) => {
    const shell = await openShell(daemon, { backend });
    if (when === "after") await shell.exec("true");
    await shell.type("echo $((6 * 7)); cat >typed\r");
    await daemon.sees(shell.id, "42");
    await expect(shell.exec("echo no")).rejects.toMatchObject({ code: "not_at_shell" });
    await shell.type("\x04");
    await daemon.sees(shell.id, /42\n\$ ?$/);
    expect(await shell.exec("cat typed; echo yes")).toMatchObject({ output: "yes\n" });
  });

  test("what a person left half typed does not become part of a command", async () => {
    const shell = await openShell(daemon, { backend });
    for (const unfinished of ["touch a", "touch bc\x1b[D"]) {
      await daemon.sees(shell.id, /^\$ ?$/);
      await shell.type(unfinished);
      await daemon.sees(shell.id, unfinished.slice(0, 7));
      expect(await shell.exec("ls")).toMatchObject({ state: "done", output: "" });
    }
  });
});

test.each([
  ["an rc file", "", "read -p 'Update? [Y/n] ' answer"],
  ["a person's line editor", "read -e -p 'Update ' answer\r", ""],
  ["a line that was typed ahead", "sleep 0.2\rread -p 'Update to: ' answer\r", ""],
])("a question from %s is not answered by exec", async (_from, typed, rc) => {
  const shell = await openShell(daemon, { command: ["bash"] }, { ".bashrc": `PS1='$ '; ${rc}` });
  if (typed) await shell.exec("true").then(() => shell.type(typed));
  await daemon.sees(shell.id, /^Update.*$(?![\s\S])/);
  await expect(shell.exec("true")).rejects.toMatchObject({ code: "not_at_shell" });
  await shell.type("mine\r");
  expect((await shell.exec("echo $answer")).output).toBe("mine\n");
});

test("a command that asks through the line editor is still running, whatever it mentions", async () => {
  const shell = await openShell(daemon);
  const ask = `read -e -p 'Folder ' ${IS_OLD_BASH ? "" : "-i /opt"} answer`;
  const asking = await shell.start(`: <<END\nexec sh\nEND\n${ask}`, "Folder");
  expect((await daemon.client.commands.get(shell.id, asking.id, { wait_ms: 1000 })).state).toBe("running");
  await shell.type("\r");
  expect(await shell.ended(asking)).toMatchObject({ state: "done", exit_code: 0 });
});

test("a time limit also kills what runs inside a command substitution", async () => {
  const shell = await openShell(daemon);
  const result = await shell.exec(`x=$(sh -c 'trap "" INT QUIT TSTP; exec sleep 500')`, { timeout_ms: 200 });
  expect([result.state, (await shell.exec("echo next")).output]).toEqual(["timed_out", "next\n"]);
});

test("all that a person pastes during a command runs after it", async () => {
  const shell = await openShell(daemon);
  await shell.start("until [ -e go ]; do sleep 0.02; done");
  await shell.type(`${"echo a line to run >>pasted\r".repeat(120)}echo $((6 * 7))\r`);
  await daemon.sh(": >go", { cwd: shell.folder });
  await daemon.sees(shell.id, /^42$/);
  expect((await shell.exec("wc -l <pasted")).output.trim()).toBe("120");
});

test("a backend with no terminal, only pipes to a shell, runs commands too", async () => {
  const shell = await openShell(daemon, { backend: "piped", command: ["bash"] });
  expect(await shell.exec("x=1; echo out; echo err >&2; false")).toMatchObject({
    output: "out\nerr\n",
    exit_code: 1,
  });
  expect(await shell.exec("echo $? $x")).toMatchObject({ output: "1 1\n", exit_code: 0 });
});

test("a backend that does not stream answers 501", async () => {
  const { id } = await daemon.sessions.create({ backend: "blind" });
  expect((await daemon.http("POST", `/v1/sessions/${id}/exec`, { command: "true" })).status).toBe(501);
});

test("concurrent calls run one at a time, in order, each with its own output", async () => {
  const shell = await openShell(daemon);
  const first = await shell.start("read -r _");
  const queued = [];
  for (const number of [1, 2, 3])
    queued.push(await shell.exec(`echo ${number} | tee -a order`, { wait_ms: 0 }));
  expect(queued.map(({ state }) => state)).toEqual(["queued", "queued", "queued"]);
  await daemon.client.commands.interrupt(shell.id, queued[1].id);
  const together = Promise.all(Array.from({ length: 20 }, (_, number) => shell.exec(`echo n${number}`)));
  await shell.type("\r");

  expect((await together).map(({ output }) => output)).toEqual(
    Array.from({ length: 20 }, (_, number) => `n${number}\n`),
  );
  expect((await shell.exec("cat order")).output).toBe("1\n3\n");
  const history = await daemon.client.commands.list(shell.id);
  expect(history.slice(0, 4)).toMatchObject([
    { id: first.id, state: "done" },
    { output: "1\n" },
    { state: "interrupted", started_at: null },
    { output: "3\n" },
  ]);
});

test("a retry with the same Idempotency-Key runs nothing twice", async () => {
  const shell = await openShell(daemon);
  const again = (wait_ms: number) =>
    daemon.client.commands.exec(
      shell.id,
      { command: "echo x >>count", wait_ms },
      { idempotencyKey: shell.id },
    );
  const [first, second] = await Promise.all([again(0), again(30_000)]);
  expect(second).toMatchObject({ id: first.id, state: "done" });
  expect((await again(0)).id).toBe(first.id);
  expect((await shell.exec("cat count")).output).toBe("x\n");
});

describe("nothing hangs", () => {
  test.each([
    ["an unfinished heredoc", "cat <<END\nline", { output: expect.stringContaining("line\n") }],
    ["an unfinished block", "if true; then", { exit_code: 2 }],
    ["an unfinished pipe", "echo a |", { exit_code: 2 }],
    ["a last backslash", "echo a \\", { exit_code: 0 }],
    ["no command", "", { output: "", exit_code: 0 }],
    ["a leading dash", "--help", { exit_code: 127 }],
    ["a background job", "sleep 500 &", { exit_code: 0 }],
    ["an error that ends the whole line", `echo "\${unset?}"; echo never`, { exit_code: 1 }],
    [
      "output that is sent elsewhere for good",
      "exec >/dev/null 2>&1; echo gone; exec >&0 2>&0",
      { output: "" },
    ],
    ["a terminal left raw", "stty raw -echo; printf raw", { output: "raw" }],
    ["strict options and odd separators", "set -euo pipefail -C; IFS=x; echo on", { output: "on\n" }],
    ["a prompt's hook that is removed", "unset PROMPT_COMMAND; unalias -a", { exit_code: 0 }],
    ["a shell in this one's place", "exec bash --norc", { reason: expect.stringContaining("was replaced") }],
    ["one that is read-only", "PROMPT_COMMAND=:; readonly PROMPT_COMMAND HISTIGNORE", { exit_code: 0 }],
    ["a shell with no line editor in its place", "if true; then exec sh; fi", { exit_code: null }],
    ["a sequence that never ends", "printf 'a\\033_b\\n'; seq 2", { output: "a_b\n1\n2\n" }],
    [
      "output that poses as the end",
      "printf '\\033]6973;%s;end\\037abc\\0370\\037finished\\036\\007' $AGENTD_SESSION; sleep 0.05; echo real",
      { output: "real\n" },
    ],
  ])("on %s", async (_name, command, expected) => {
    const shell = await openShell(daemon);
    expect(await shell.exec(command)).toMatchObject({ state: "done", ...expected });
    expect(await shell.exec("echo next")).toMatchObject({ state: "done", output: "next\n", exit_code: 0 });
  });

  // The sign is that its line editor turns on bracketed paste.
  test.skipIf(IS_OLD_BASH)("on exec's own functions being removed", async () => {
    const shell = await openShell(daemon);
    expect((await shell.exec("unset -f $(compgen -A function)")).state).toBe("done");
    expect(await shell.exec("echo next")).toMatchObject({ state: "done", output: "next\n", exit_code: 0 });
  });

  test.skipIf(!has("git") || !has("less"))("on a pager, even one that the config names", async () => {
    const shell = await openShell(
      daemon,
      { rows: 5, env: { PAGER: "less" } },
      { ".gitconfig": "[core]\npager = less -+F" },
    );
    await shell.exec("git init -q; seq 50 >file; git add file");
    expect(await shell.exec("git diff --cached")).toMatchObject({
      state: "done",
      output: expect.stringContaining("+50\n"),
    });
  });

  test.each(["echo bye; exit 3", "set -e; echo bye; (exit 3); echo never"])("on %s", async (command) => {
    const shell = await openShell(daemon);
    const gate = await shell.start("read -r _");
    const [last, queued] = [
      await shell.exec(command, { wait_ms: 0 }),
      await shell.exec("true", { wait_ms: 0 }),
    ];
    await shell.type("\r");
    await shell.ended(gate);
    expect(await shell.ended(last)).toMatchObject({
      state: "done",
      exit_code: 3,
      output: expect.stringMatching(/^bye\n/),
    });
    expect(await shell.ended(queued)).toMatchObject({
      state: "interrupted",
      reason: "the session has ended",
    });
    await expect(shell.exec("true")).rejects.toMatchObject({ code: "session_not_running" });
  });
});

test("past 1 MiB the output keeps its head and its tail, and a history only its end", async () => {
  const shell = await openShell(daemon);
  const { output, truncated } = await shell.exec("seq 400000");
  expect(truncated).toBe(true);
  expect(Buffer.byteLength(output)).toBeLessThanOrEqual(1024 * 1024);
  expect(output).toMatch(/^1\n2\n[\s\S]+\n\[\d+ bytes left out\]\n[\s\S]+\n400000\n$/);
  const [listed] = await daemon.client.commands.list(shell.id);
  expect(listed.output).toBe(output.slice(-16_384));
});

test.each(variantsOf(BACKENDS))("a command of 70 KB arrives whole on %s", async (backend) => {
  const shell = await openShell(daemon, { backend });
  const text = "é'\\\t$x `y` !z\n".repeat(5000);
  expect(await shell.exec(`cat >file <<'END'\n${text}END`)).toMatchObject({ state: "done", exit_code: 0 });
  expect(readFileSync(join(shell.folder, "file"), "utf8")).toBe(text);
});

test("a background job's lines reach viewers while commands come and go", async () => {
  const shell = await openShell(daemon);
  await shell.exec('(for i in $(seq 300); do echo "<$i>"; sleep 0.002; done; : >finished) &');
  while (!shell.has("finished")) await shell.exec("true");
  const text = await daemon.sees(shell.id, "<300>");
  expect(text.match(/<\d+>/g)).toEqual(Array.from({ length: 300 }, (_, index) => `<${index + 1}>`));
  expect(text).not.toContain("agentd");
});

test("exec leaves a person's history as it was", async () => {
  const shell = await openShell(daemon);
  await shell.type("echo $((6 * 7))\r");
  await daemon.sees(shell.id, "42");
  await shell.exec("echo by exec");
  expect((await shell.exec("history")).output.trim()).toBe("1  echo $((6 * 7))");
});
