import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { Countdown } from "../../../core/commands/countdown.js";
import { sharedDaemon, startDaemon } from "../../support/daemon.js";
import { scratch } from "../../support/scratch.js";
import { openShell } from "../../support/shells.js";

/** Harmless, and each makes a file if it runs. The last cannot be read before it runs. */
const MODERATE = "touch moderate";
const HIGH = 'eval "$(printf "touch hi%s" gh | cat)"';

const daemon = sharedDaemon({
  backend: "pty",
  policy: { ask: ["touch asked*"], deny: ["touch banned"], allow: ["touch allowed"] },
});
const approvals = () => daemon.client.approvals;

test.each([
  ["standard", ["done", "done", "awaiting_approval"]],
  ["elevated", ["done", "awaiting_approval", "awaiting_approval"]],
  ["restricted", ["done", "awaiting_approval", "denied"]],
] as const)(
  "at the %s level, an agent's safe, moderate and high commands are %j",
  async (security_level, states) => {
    const shell = await openShell(daemon, { security_level });
    const results = [];
    for (const command of ["ls", MODERATE, HIGH]) {
      const result = await shell.agent.exec(command);
      results.push(result);
      await shell.agent.client.commands.interrupt(shell.id, result.id);
    }
    expect(results.map(({ state }) => state)).toEqual(states);
    expect(results.map(({ risk }) => risk.level)).toEqual(["safe", "moderate", "high"]);
    expect([shell.has("moderate"), shell.has("high")]).toEqual([security_level === "standard", false]);
    expect(await shell.exec(HIGH)).toMatchObject({ state: "done", risk: { level: "high" } });
    expect(shell.has("high")).toBe(true);
  },
);

test("an approval is hidden from a token that does not reach its session", async () => {
  const [shell, other] = [await openShell(daemon), await daemon.sh("cat")];
  const { approval_id } = await shell.agent.exec(HIGH);
  const { client } = await daemon.holderOf({ role: "operator", sessions: [other.id] });
  expect(await client.approvals.list()).toEqual([]);
  await expect(client.approvals.decide(approval_id, { decision: "approve" })).rejects.toMatchObject({
    code: "not_found",
  });
  expect(await approvals().decide(approval_id, { decision: "deny" })).toMatchObject({ state: "denied" });
});

test("the config's patterns apply to each parsed command", async () => {
  const { agent, has } = await openShell(daemon, { security_level: "elevated" });
  expect((await agent.exec("ls && touch allowed")).state).toBe("done");
  expect(await agent.exec("touch allowed; echo $(env touch banned)")).toMatchObject({
    state: "denied",
    reason: expect.stringContaining('"touch banned"'),
  });
  expect((await agent.exec("touch allowed && touch other")).state).toBe("awaiting_approval");
  expect(["allowed", "banned", "other"].map(has)).toEqual([true, false, false]);
});

test.each(["f() { touch banned; }", "alias l='touch banned'", "trap 'touch banned' EXIT"])(
  "%s is judged by its body",
  async (command) => {
    const { agent } = await openShell(daemon);
    expect((await agent.exec(command)).state).toBe("denied");
  },
);

test("the owner's commands and files are denied at any level", async () => {
  const bin = scratch({ agentd: "#!/bin/sh\ntouch stand-in-ran\n" });
  chmodSync(join(bin, "agentd"), 0o755);
  const { agent, has } = await openShell(daemon, { env: { PATH: `${bin}:${process.env.PATH}` } });
  for (const command of [
    "agentd handback none",
    `test -e ${daemon.stateDir}/token`,
    `test -e ${daemon.stateDir}/plugins/pty`,
    `test -e /private/tmp/agentd-${process.getuid()}/any`,
  ])
    expect(await agent.exec(command), command).toMatchObject({
      state: "denied",
      reason: expect.stringContaining("always"),
    });
  expect(has("stand-in-ran")).toBe(false);
});

test("a queued command is judged by the level and the folder that it has at its turn", async () => {
  const { agent, id, ...owner } = await openShell(daemon);
  async function outcome(command: string, behind: string, meanwhile?: () => Promise<unknown>) {
    await owner.start(`echo held; read -r; ${behind}`, "held");
    const queued = await agent.exec(command, { wait_ms: 0 });
    await meanwhile?.();
    await owner.type("\r");
    return (await agent.ended(queued)).state;
  }
  const restrict = () => daemon.sessions.setSecurityLevel(id, "restricted");
  expect(await outcome("test -e ./token", "true")).toBe("done");
  expect(await outcome(HIGH, "true", restrict)).toBe("denied");
  expect(await outcome("test -e ./token", `cd ${daemon.stateDir}`)).toBe("denied");
});

test("POST /v1/risk rates a command, and runs nothing", async () => {
  const folder = scratch();
  const { status, body } = await daemon.http("POST", "/v1/risk", { command: `mkdir ${folder}/made` });
  expect([status, Object.keys(body)]).toEqual([200, ["level", "reasons"]]);
  expect((await daemon.client.risk(HIGH)).level).toBe("high");
  expect((await (await openShell(daemon)).exec(`ls ${folder}`)).output).toBe("");
});

describe("an approval", () => {
  test("shows the exact command and its folder, holds the queue, and covers it once", async () => {
    const shell = await openShell(daemon);
    const { agent } = shell;
    await agent.exec("mkdir sub; cd sub");
    const asked = await agent.exec("touch asked; echo ran");
    const behind = await agent.exec("echo behind", { wait_ms: 50 });
    expect([asked.state, behind.state]).toEqual(["awaiting_approval", "queued"]);
    expect((await approvals().list()).filter(({ session_id }) => session_id === shell.id)).toMatchObject([
      {
        id: asked.approval_id,
        command: "touch asked; echo ran",
        cwd: `${shell.folder}/sub`,
        requested_by: "bot",
      },
    ]);
    await expect(
      agent.client.approvals.decide(asked.approval_id, { decision: "approve" }),
    ).rejects.toMatchObject({ status: 403 });
    expect(shell.has("sub/asked")).toBe(false);

    const polling = agent.client.commands.get(shell.id, asked.id, { wait_ms: 60_000 });
    await approvals().decide(asked.approval_id, { decision: "approve" });
    expect(await polling).toMatchObject({ state: "done", output: "ran\n" });
    expect((await agent.ended(behind)).output).toBe("behind\n");
    await expect(approvals().decide(asked.approval_id, { decision: "deny" })).rejects.toMatchObject({
      code: "already_decided",
    });

    const again = await agent.exec("touch asked; echo ran");
    expect(again.state).toBe("awaiting_approval");
    expect(again.approval_id).not.toBe(asked.approval_id);
  });

  test("that is denied gives the agent the reason, and frees the queue", async () => {
    const { agent, has, id } = await openShell(daemon);
    const asked = await agent.exec("touch asked");
    const behind = agent.exec("echo next");
    const person = await daemon.holderOf({ role: "operator", name: "ada" });
    await person.client.approvals.decide(asked.approval_id, { decision: "deny", reason: "use a branch" });
    expect((await behind).output).toBe("next\n");
    expect(await agent.get(asked)).toMatchObject({
      state: "denied",
      exit_code: null,
      reason: "ada denied it: use a branch",
    });
    expect(has("asked")).toBe(false);
    expect(await daemon.story(id, "approval", "command")).toEqual([
      "bot asks to run (moderate): touch asked",
      "ada denied: touch asked (use a branch)",
      "bot did not get to run: touch asked (ada denied it: use a branch)",
      "bot ran: echo next",
      "exit code 0: echo next",
    ]);
  });

  test("does not end a takeover, and is asked again if the folder has changed by the hand-back", async () => {
    const shell = await openShell(daemon);
    const asked = await shell.agent.exec("touch asked");
    await daemon.sessions.control(shell.id, { owner: "user" });
    await approvals().decide(asked.approval_id, { decision: "approve" });
    expect((await shell.exec("mkdir sub; cd sub")).state).toBe("done");
    expect((await daemon.sessions.get(shell.id)).control).toBe("user");
    expect((await shell.get(asked)).state).toBe("queued");

    await daemon.sessions.control(shell.id, { owner: "agent" });
    await expect
      .poll(() => shell.get(asked))
      .toMatchObject({ state: "awaiting_approval", cwd: `${shell.folder}/sub` });
    expect([shell.has("asked"), shell.has("sub/asked")]).toEqual([false, false]);
  });

  test.each(["session", "token"])("is withdrawn when its %s ends", async (what) => {
    const shell = await openShell(daemon);
    const asked = await shell.agent.exec("touch asked");
    await (what === "session" ? daemon.sessions.stop(shell.id) : daemon.client.tokens.revoke(shell.agent.id));
    expect((await approvals().get(asked.approval_id)).state).toBe("withdrawn");
    expect((await shell.ended(asked)).state).toBe("interrupted");
  });

  test("expires to a denial", async () => {
    const hasty = await startDaemon({ backend: "pty", policy: { ask: ["touch *"], approvalTimeoutMs: 50 } });
    const { agent, has } = await openShell(hasty);
    expect(await agent.ended(await agent.exec("touch late"))).toMatchObject({
      state: "denied",
      reason: "the approval expired: nobody answered in time",
    });
    expect([has("late"), await hasty.client.approvals.list()]).toEqual([false, []]);
  });

  test("does not count the time for which the machine sleeps", ({ onTestFinished }) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    let now = 0;
    const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
    onTestFinished(() => void [vi.useRealTimers(), clock.mockRestore()]);
    const left: number[] = [];
    new Countdown(5000, (ms) => left.push(ms));
    for (const passes of [1000, 8 * 3_600_000, 1000, 1000, 1000]) {
      now += passes;
      vi.advanceTimersToNextTimer();
    }
    expect(left).toEqual([4000, 2000, 1000, 0]);
  });
});
