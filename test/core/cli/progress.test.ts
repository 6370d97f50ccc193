import { expect, test } from "vitest";
import { newUser } from "../../support/cli.js";
import { openTerminal } from "../../support/user-terminal.js";

test("a slow command shows its progress on a terminal and then takes it away; a pipe and a background job get none", async () => {
  const user = newUser({}, { AGENTD_BACKEND: "pty" });
  await user.ok(["run", "-d", "--name", "s", "cat"]);
  const [front, back] = await Promise.all([openTerminal(user), openTerminal(user)]);
  const piped = user.agentd(["wait", "s", "--text", "go"]);
  back.type(`'${process.execPath}' '${user.cli}' wait s --text go & wait; echo "status=$?"\r`);
  front.agentd("wait s --text go");
  await front.shows(/\nagentd: waiting for s \(([2-9]|\d\d+) s\)$/);

  await user.client().sessions.input("s", { text: "go" });
  for (const window of [front, back]) await window.shows(/^status=0/m);
  expect(front.text()).not.toContain("waiting for");
  expect(back.raw()).not.toContain("waiting for");
  expect(await piped).toEqual({ status: 0, stdout: "", stderr: "" });
});
