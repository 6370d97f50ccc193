import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connectModel, overStdio } from "../plugins/mcp/model.js";
import { newUser } from "../support/cli.js";
import { BACKENDS } from "../support/programs.js";
import { openTerminal } from "../support/user-terminal.js";

const PROJECT = `mkdir app && cd app
cat >sum.mjs <<'END'
export const sum = (a, b) => a + b;
END
cat >sum.test.mjs <<'END'
import assert from "node:assert";
import test from "node:test";
import { sum } from "./sum.mjs";
test("adds", () => assert.equal(sum(2, 3), 5));
END`;

const CONFIG = {
  ".config/agentd/agentd.config.json": JSON.stringify({ policy: { ask: ["tar *", "touch *"] } }),
};

test("an MCP client builds and tests a project while a person watches, approves, denies and takes over", async () => {
  const user = newUser(
    { ...CONFIG, ".bashrc": "PS1='$ '" },
    { SHELL: "/bin/bash", AGENTD_BACKEND: BACKENDS.at(-1) },
  );
  const model = await connectModel(overStdio(user.env, user.home));
  onTestFinished(() => model.client.close());
  const session = await model.start({ name: "work" });
  const exec = (command: string, more = {}) => model.call("exec", { session, command, ...more });
  const window = await openTerminal(user, 100, 40);
  window.agentd("attach work");
  await expect.poll(() => user.client().sessions.get(session)).toMatchObject({ viewers: 1 });

  await exec(PROJECT);
  expect(await exec("node --test --test-reporter=tap")).toContain("# pass 1");
  await window.shows(/\$ node --test --test-reporter=tap\n[\s\S]*# pass 1/);

  const packing = await exec("tar cf ../app.tar .", { wait_ms: 0 });
  await window.shows(
    /owner's agent asks to run, in \S+app \(moderate\):\s+tar cf \.\.\/app\.tar \.\s[\s\S]*Ctrl-Y approves/,
  );
  const [approval] = JSON.parse(await user.ok(["approvals", "--json"])).approvals;
  expect(await user.ok(["approvals"])).toContain("    tar cf ../app.tar .");
  await user.ok(["approve", approval.id]);
  await model.follow(packing, "get_command");
  expect(existsSync(join(user.home, "app.tar"))).toBe(true);
  await expect.poll(window.text).not.toContain("Ctrl-Y");

  const releasing = await exec("touch RELEASED", { wait_ms: 0 });
  const [unwanted] = await user.client().approvals.list();
  await user.ok(["deny", unwanted.id, "--reason", "not before review"]);
  expect(await model.follow(releasing, "get_command")).toContain("not before review");
  expect(existsSync(join(user.home, "app/RELEASED"))).toBe(false);

  const soaking = exec("echo soaking; sleep 500");
  await window.shows(/^soaking/m);
  await user.ok(["takeover", "work", "--interrupt", "--reason", "that takes too long"]);
  expect(await soaking).toContain("owner took over: that takes too long");
  expect(await model.refused("exec", { session, command: "ls" })).toContain("user_has_control");
  window.type("echo reviewed >NOTES; echo $((6 * 7))\r");
  await window.shows(/^42/m);
  const handedBack = model.call("wait", { session, control: "agent" });
  await user.ok(["handback", "work"]);
  await handedBack;
  expect(await exec("cat NOTES")).toContain("reviewed");

  expect(window.raw()).not.toMatch(/__agentd|6973;/);
  const story = (await user.ok(["logs", "work"]))
    .split("\n")
    .filter((line) => /^\S+Z {2}(?!lifecycle)/.test(line));
  expect(story.map((line) => line.replace(/^\S+ +\S+ +/, ""))).toEqual([
    "owner's agent ran: mkdir app && cd app",
    "exit code 0: mkdir app && cd app …",
    "owner's agent ran: node --test --test-reporter=tap",
    "exit code 0: node --test --test-reporter=tap",
    "owner's agent asks to run (moderate): tar cf ../app.tar .",
    "owner approved: tar cf ../app.tar .",
    "owner's agent ran: tar cf ../app.tar .",
    "exit code 0: tar cf ../app.tar .",
    "owner's agent asks to run (moderate): touch RELEASED",
    "owner denied: touch RELEASED (not before review)",
    "owner's agent did not get to run: touch RELEASED (owner denied it: not before review)",
    "owner's agent ran: echo soaking; sleep 500",
    "owner took over: that takes too long",
    "interrupted: echo soaking; sleep 500 (owner took over: that takes too long)",
    "owner handed back",
    "owner's agent ran: cat NOTES",
    "exit code 0: cat NOTES",
  ]);
});

test("in attach, one key answers an approval, and does not take control", async () => {
  const user = newUser(CONFIG, { AGENTD_BACKEND: "pty" });
  const id = await user.ok(["run", "-d"]);
  const agent = user.client().asAgent();
  const asked = await agent.commands.exec(id, { command: "touch wanted" });
  const window = await openTerminal(user);
  window.agentd(`attach --readonly ${id}`);
  await window.shows("Ctrl-Y approves");
  // A key that comes too soon after the banner is not taken for an answer.
  await expect
    .poll(async () => {
      window.type("\x19");
      return (await agent.commands.get(id, asked.id)).state;
    })
    .toBe("done");
  expect([existsSync(join(user.home, "wanted")), (await agent.sessions.get(id)).control]).toEqual([
    true,
    "agent",
  ]);
});

test("exec prints a command's output and exits with its status; tokens are made, used and revoked", async () => {
  const user = newUser(CONFIG, { AGENTD_BACKEND: "pty" });
  await user.ok(["run", "-d", "--name", "web"]);
  expect(await user.agentd(["exec", "web", "echo a; (exit 3)"])).toMatchObject({
    stdout: "a\n",
    stderr: "",
    status: 3,
  });
  expect(await user.ok(["exec", "web", "printf", "%s|", "a b", "$HOME", "-h", "--json"])).toBe(
    "a b|$HOME|-h|--json|",
  );
  expect(JSON.parse(await user.ok(["exec", "web", "echo b", "--json"]))).toMatchObject({ output: "b\n" });
  expect(await user.ok(["exec", "web", "--", "echo", "--detach"])).toBe("--detach");
  expect(await user.ok(["exec", "web"], { input: "cat <<END\npiped\nEND\n" })).toBe("piped");
  expect((await user.agentd(["exec", "web", "--timeout", "50ms", "sleep 500"])).status).toBe(124);

  const slow = user.launch(["exec", "web", "echo begun; sleep 500"]);
  await expect.poll(() => slow.result.stdout).toBe("begun\n");
  slow.child.kill("SIGINT");
  expect(await slow.done).toMatchObject({
    status: 130,
    stderr: expect.stringContaining("owner interrupted it"),
  });

  const env = {
    AGENTD_TOKEN: await user.ok(["token", "create", "--role", "agent", "--name", "ci", "--session", "web"]),
  };
  expect(await user.ok(["token", "ls"])).toMatch(/ci +agent +never +all +all +web, its own/);
  const asking = user.launch(["exec", "web", "touch x"], { env });
  await expect.poll(() => asking.result.stderr).toContain("waiting for approval");
  await user.ok(["deny", /approval (\w+)/.exec(asking.result.stderr)[1], "-r", "no"]);
  expect(await asking.done).toMatchObject({
    status: 126,
    stderr: expect.stringContaining("owner denied it: no"),
  });
  expect(await user.ok(["commands", "web"])).toMatch(/denied +moderate +ci +touch x$/);
  await user.ok(["token", "revoke", "ci"]);
  expect((await user.agentd(["ls"], { env })).stderr).toContain("revoked");
});
