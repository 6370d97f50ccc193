import { symlinkSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { BACKENDS, has } from "../../support/programs.js";
import { makeFolder, removeFolder } from "../../support/scratch.js";
import { bytesOnly, openShell } from "../../support/shells.js";
import { BASH, IS_OLD_BASH } from "./bash.js";

/** Each has a prompt of two lines with colour, an alias, and a hook of the user's own where the shell has any. */
const RC_FILES = {
  ".bashrc": String.raw`alias hi='echo hello'; PROMPT_COMMAND='PS1="\[\e[32m\]top $?\[\e[0m\]\n❯ "'; set -o vi`,
  ".zshrc":
    "alias hi='echo hello'; precmd() { PROMPT=\"%F{green}top $?%f\"$'\\n❯ '; }; setopt nounset autocd",
  ".config/fish/config.fish": String.raw`set fish_greeting; alias hi 'echo hello'; function fish_prompt; printf 'top %s\n❯ ' $status; end`,
  ".local/share/fish/generated_completions/none": "",
  ".shrc": "alias hi='echo hello'; PS1='top $?\n❯ '",
};

/** `sh` is bash on macOS and on many a Linux. */
const links = makeFolder();
const BASH_AS_SH = join(links, "sh");
symlinkSync(BASH, BASH_AS_SH);
afterAll(() => removeFolder(links));

/** Those that AGENTD_TEST_SHELLS names, and macOS's own bash 3.2, which a newer one on PATH would hide. */
const EXTRA_SHELLS =
  process.env.AGENTD_TEST_SHELLS?.split(delimiter) ??
  (process.platform === "darwin" ? ["/bin/bash", "/bin/sh"] : []);

const SHELLS = [
  ...[["bash"], ["zsh"], ["fish"], ["dash"], ["busybox", "sh"]].filter(
    ([name]) => name === "bash" || has(name),
  ),
  ...EXTRA_SHELLS.map((path) => [path]),
].map((command) => ({ name: command[0], command }));

const daemon = sharedDaemon({
  backend: "pty",
  plugins: { ...Object.fromEntries(BACKENDS.map((name) => [name, {}])), bytes: { use: bytesOnly } },
});

describe.each(SHELLS)("$name, with the user's rc file", ({ name, command }) => {
  const isFish = basename(name) === "fish";
  const open = (backend = "pty") => openShell(daemon, { command, backend }, RC_FILES);

  test.each([...BACKENDS, "bytes"])(
    "gives exact output and statuses, and keeps its prompt, on %s",
    async (backend) => {
      const shell = await open(backend);
      expect(await shell.exec("hi")).toMatchObject({ state: "done", output: "hello\n", exit_code: 0 });
      expect(await shell.exec("sh -c 'exit 7'")).toMatchObject({ output: "", exit_code: 7 });
      expect((await shell.exec(isFish ? "echo $status" : "echo $?")).output).toBe("7\n");
      const expected = `top 0\n❯ hi\nhello\ntop 0\n❯ sh -c 'exit 7'\ntop 7\n❯ echo $${isFish ? "status" : "?"}\n7\ntop 0\n❯`;
      async function fromFirstPrompt() {
        const { text } = await daemon.sessions.screen(shell.id);
        return text.slice(text.indexOf("top")).replace(/ +$/gm, "");
      }
      await expect.poll(fromFirstPrompt).toBe(expected);
    },
  );

  test("keeps its folder, variables and functions, and takes any text", async () => {
    const shell = await open();
    await shell.exec(
      isFish
        ? "mkdir s; cd s; set v 1; function f; echo f$argv; end"
        : 'mkdir s; cd s; v=1; f() { echo "f$1"; }',
    );
    expect(await shell.exec("basename $PWD; echo $v; f 2")).toMatchObject({
      output: "s\n1\nf2\n",
      cwd: `${shell.folder}/s`,
    });
    expect((await shell.exec(`printf %s 'żółć\t漢字 ✅ wow!ok "q" \\n'`)).output).toBe(
      'żółć\t漢字 ✅ wow!ok "q" \\n',
    );
    expect((await shell.exec(`printf %s ${"y".repeat(5000)} | wc -c`)).output.trim()).toBe("5000");
    expect((await shell.exec("echo 'open")).exit_code).not.toBe(0);
    expect((await shell.exec(`${isFish ? "end" : "fi"}\ntouch past`)).exit_code).not.toBe(0);
    expect(shell.has("s/past")).toBe(false);
    expect((await shell.exec("printf %s 'a\x01b\x7fc' | od -An -tx1")).output.match(/\w+/g).join("")).toBe(
      "6101627f63",
    );
    expect(await shell.exec("echo a # note\necho b")).toMatchObject({ output: "a\nb\n", exit_code: 0 });
  });

  test("drops the rest of a line that is interrupted", async () => {
    const shell = await open();
    const running = await shell.start("sh -c 'echo on; exec sleep 500'; touch after", "on");
    expect(await daemon.client.commands.interrupt(shell.id, running.id, "enough")).toMatchObject({
      state: "interrupted",
      reason: "owner interrupted it: enough",
      exit_code: 130,
    });
    expect((await shell.exec("ls")).output).toBe("");
  });

  test.skipIf(isFish)("lives through strict options, odd separators and an empty PATH", async () => {
    const shell = await open();
    await shell.exec("set -eu; IFS=0123456789; PATH=/nowhere");
    expect(await shell.exec(`: ${"y".repeat(5000)}; echo on`)).toMatchObject({
      output: "on\n",
      exit_code: 0,
    });
    await shell.exec("set +e");
    expect(await shell.exec("(exit 12)")).toMatchObject({ output: "", exit_code: 12 });
  });

  test("is not misled by the terminal's answer to a background job's query", async () => {
    const shell = await open();
    await shell.exec(`sh -c 'until [ -e go ]; do sleep 0.02; done; printf "\\033[c\\nasked\\n"' &`);
    const counting = await shell.start("echo once >>count; sh -c 'echo on; exec sleep 500'", "on");
    await daemon.client.commands.interrupt(shell.id, counting.id);
    await daemon.sh(": >go", { cwd: shell.folder });
    await daemon.sees(shell.id, /^asked/);
    expect(await shell.exec("cat count")).toMatchObject({
      state: "done",
      output: expect.stringMatching(/^once\n(?!once)/),
    });
  });

  test.skipIf(!has("vim"))("has a sound terminal after a full-screen program is killed", async () => {
    const shell = await open();
    const editing = await shell.start("vim -u NONE -n");
    await daemon.sees(shell.id, "VIM");
    await daemon.client.commands.interrupt(shell.id, editing.id);
    expect((await shell.exec("stty -a")).output).toMatch(/(?<!-)isig[\s\S]*(?<!-)\becho\b/);
    expect((await daemon.sessions.screen(shell.id, { scrollback: 100 })).text).toContain("❯ vim -u NONE -n");
  });

  test("never gets an agent's unread input at its prompt, and does get a person's", async () => {
    const shell = await open();
    const running = await shell.agent.start("sh -c 'until [ -e go ]; do sleep 0.02; done'");
    await shell.agent.type("touch leaked\rtouch half");
    await shell.type("touch kept\r");
    await daemon.sh(": >go", { cwd: shell.folder });
    await shell.ended(running);
    await expect.poll(() => shell.has("kept")).toBe(true);
    expect((await shell.exec("ls | cat")).output).toBe("go\nkept\n");
  });
});

test.each([["bash"], [BASH_AS_SH]])(
  "an agent may answer a question of the shell's own in %s",
  async (program) => {
    const { agent } = await openShell(daemon, { command: [program] });
    const asking = await agent.start("printf 'Name: '; read -r name; echo \"<$name>\"", "Name: ");
    // To another shell than exec's, a tab would mean completion, and need approval.
    await agent.type("a\tb\r");
    expect(await agent.client.approvals.list()).toEqual([]);
    expect((await agent.ended(asking)).output).toContain("<a\tb>");
  },
);

test("an agent's line for a csh is rated as a shell's, though exec cannot use it", async () => {
  const { agent, id } = await openShell(daemon, { command: ["bash", "-c", "echo ready; exec -a tcsh cat"] });
  await daemon.sees(id, "ready");
  await expect(agent.exec("true")).rejects.toMatchObject({
    message: expect.stringContaining("tcsh is running"),
  });
  await agent.type("a\tb\r");
  expect(await agent.client.approvals.list()).toMatchObject([{ kind: "input", risk: { level: "high" } }]);
});

test.skipIf(IS_OLD_BASH).each([...BACKENDS, "bytes"])(
  "a first prompt that comes after the first exec was typed is shown, on %s",
  async (backend) => {
    // As fish does, it turns on bracketed paste before it draws. Here the drawing waits for input.
    const slowStart = `printf '\\033[?2004h'; until read -t 0; do :; done`;
    const shell = await openShell(
      daemon,
      { command: ["bash"], backend },
      { ".bashrc": `PS1='$ '; ${slowStart}` },
    );
    await shell.exec("echo one");
    await expect
      .poll(async () => (await daemon.sessions.screen(shell.id)).text)
      .toMatch(/^\$ echo one\none\n\$ ?$/);
  },
);

test.skipIf(!has("fish"))("exec follows a person into another shell, and back", async () => {
  const shell = await openShell(daemon, {}, RC_FILES);
  await shell.exec("outer=yes");
  await shell.type("fish\r");
  await daemon.sees(shell.id, "❯");
  expect((await shell.exec("count $version")).output).toBe("1\n");
  expect((await shell.exec("exit")).state).toBe("done");
  expect((await shell.exec("echo $outer")).output).toBe("yes\n");
});
