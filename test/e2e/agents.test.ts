import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withPuppets } from "../support/agents/puppet.js";
import { newUser } from "../support/cli.js";

test("an agent is started, messaged and listed by the CLI, and resumed in its folder after a reboot", async () => {
  const user = newUser({ "agentd.config.json": JSON.stringify(withPuppets()) });
  const served = await user.serve();
  const cwd = join(realpathSync(user.home), "project");
  mkdirSync(cwd);
  const id = await user.ok(
    ["run", "-d", "-n", "fixer", "-l", "team=a", "--agent", "puppet", "--prompt", "one", "--", "--fast"],
    { cwd },
  );
  expect(await user.ok(["message", "fixer", "--wait"], { input: "say two\nsay three\n" })).toBe("three");
  expect(await user.ok(["wait", "fixer", "--activity", "idle,needs_input"])).toBe("idle");
  expect(await user.ok(["ls"])).toMatch(/fixer +pty +running +puppet +idle/);
  const { sessions } = user.client();
  await user
    .client()
    .messages.send(id, { text: String.raw`print "\u001b[31mred\u001b[0m\tand\u001b[2J\n"`, wait_ms: 30_000 });
  expect(await user.ok(["logs", "fixer", "--kind", "raw"])).toMatch(/raw +red\tand\\x1b\[2J$/);
  const narrow = { NODE_OPTIONS: "--import=data:text/javascript,process.stdout.columns=50" };
  expect(await user.ok(["ls"], { env: narrow })).toMatch(/^\w+ +fixer +running +puppet +idle( +-)?$/m);
  await expect(sessions.create({ resume: id })).rejects.toMatchObject({ code: "cannot_resume" });

  const { pid } = (await sessions.get(id)).details;
  served.child.kill("SIGKILL");
  await served.done;
  process.kill(Number(pid), "SIGKILL");
  await user.serve();
  const client = user.client();
  await client.sessions.wait(id, { exit: true });
  const resumed = JSON.parse(await user.ok(["resume", "fixer", "--json"]));
  expect(resumed).toMatchObject({ name: "fixer", cwd, resumed_from: id, labels: { team: "a" } });
  const { result } = await client.messages.send("fixer", { text: "about", wait_ms: 30_000 });
  expect(JSON.parse(result)).toEqual([["--fast"], cwd, false]);
  expect((await client.sessions.get("fixer")).conversation_id).toBe(`talk-${id}`);
  await expect(client.sessions.create({ resume: id })).rejects.toThrow("has already taken it up");
  expect(await user.ok(["usage", "--by", "team"])).toMatch(/^a +40 +4 +-$/m);
  expect(await user.ok(["usage"])).toContain(`fixer (${id})`);
});
