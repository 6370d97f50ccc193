import { join } from "node:path";
import type { CreateSession } from "agentd/client";
import { expect, test } from "vitest";
import { sharedDaemon, startDaemon, type TestDaemon } from "../../support/daemon.js";
import { ROOT } from "../../support/scratch.js";

const command = [process.execPath, join(ROOT, "test/agents/programs/acp-agent.mjs")];
const config = {
  plugins: { pty: {}, "coding-agents": { options: { agents: { toy: { type: "acp", command } } } } },
};
const shared = sharedDaemon(config);

const OPTIONS = ["allow_always", "reject_always", "allow_once", "reject_once"].map((kind) => ({
  kind,
  optionId: kind,
}));
const asking = (toolCall: object, options = OPTIONS) => ({
  ask: {
    method: "session/request_permission",
    params: { toolCall: { toolCallId: "t", ...toolCall }, options },
  },
});
const TOUCH = { kind: "execute", title: "Make a file", rawInput: { command: ["touch", "a b"] } };
const cost = (amount: number) => ({
  update: { sessionUpdate: "usage_update", cost: { amount, currency: "USD" } },
});

async function start(request: CreateSession = {}, daemon: TestDaemon = shared) {
  const { client } = daemon;
  const { id } = await client.sessions.create(
    request.resume ? request : { agent: "toy", security_level: "elevated", ...request },
  );
  const send = (steps: object[], wait_ms = 0) =>
    client.messages.send(id, { text: JSON.stringify(steps), wait_ms });
  return { id, send, play: (...steps: object[]) => send(steps, 20_000) };
}

async function decide(decision: "approve" | "deny", { client }: TestDaemon = shared) {
  await expect.poll(() => client.approvals.list()).toHaveLength(1);
  const [approval] = await client.approvals.list();
  await client.approvals.decide(String(approval?.id), { decision });
  return approval;
}

test("updates become whole messages, one call and one result, and what is unknown is kept and refused", async () => {
  const { id, play } = await start();
  const tool = (sessionUpdate: string, rest: object) => ({
    update: { sessionUpdate, toolCallId: "t", ...rest },
  });
  const message = await play(
    { say: "Let me " },
    { say: "look." },
    tool("tool_call", { title: "Terminal", kind: "execute", rawInput: {} }),
    tool("tool_call_update", { title: "ls -l", rawInput: { command: "ls -l" } }),
    tool("tool_call_update", { content: [{ type: "content", content: { type: "text", text: "a.txt" } }] }),
    tool("tool_call_update", { status: "completed" }),
    { update: { sessionUpdate: "plan", entries: [{ content: "Look", status: "completed" }] } },
    { update: { sessionUpdate: "novelty" } },
    { ask: { method: "fs/read_text_file", params: {} } },
  );
  expect(message).toMatchObject({ state: "done", result: "-32601" });
  expect((await shared.story(id, "message", "tool_call", "tool_result", "notice", "raw")).slice(1)).toEqual(
    ["Let me look.", "ls -l", "a.txt", "[x] Look", "novelty", "fs/read_text_file", "-32601"].map((part) =>
      expect.stringContaining(part),
    ),
  );
});

test("a permission is answered for once only, and a title is not rated as a command", async () => {
  const { play } = await start();
  const allowed = play(asking(TOUCH));
  expect(await decide("approve")).toMatchObject({ command: "touch 'a b'" });
  expect(await allowed).toMatchObject({ result: "allow_once" });
  const denied = play(asking({ kind: "execute", title: "ls" }));
  await decide("deny");
  expect(await denied).toMatchObject({ result: "reject_once" });
  const always = play(asking(TOUCH, OPTIONS.slice(0, 2)));
  await decide("approve");
  expect(await always).toMatchObject({ result: "cancelled" });
});

test("an interrupt cancels the turn and its request, and an error fails only its own message", async () => {
  const { id, play } = await start();
  const turn = play(asking(TOUCH), { reply: { result: { stopReason: "cancelled" } } });
  await expect.poll(() => shared.client.approvals.list()).toHaveLength(1);
  await shared.sessions.interrupt(id);
  expect(await turn).toMatchObject({ state: "interrupted" });
  expect(await shared.story(id, "message")).toContain("session/cancel");
  expect(await shared.client.approvals.list()).toEqual([]);
  const error = { code: -32603, message: "Internal error", data: { details: "no quota" } };
  expect(await play({ reply: { error } })).toMatchObject({
    state: "failed",
    reason: "Internal error: no quota",
  });
  expect(await play({ reply: { result: { stopReason: "refusal" } } })).toMatchObject({ state: "failed" });
  await play({ say: "last words" }, { exit: true });
  await expect.poll(() => shared.story(id, "message")).toContain("last words");
});

test("cached and reasoning tokens count once, and a running cost counts by its increase", async () => {
  const { id, play } = await start();
  const tokens = { inputTokens: 100, outputTokens: 10, cachedReadTokens: 40, thoughtTokens: 3 };
  const using = (totalTokens: number) => ({
    reply: { result: { stopReason: "end_turn", usage: { ...tokens, totalTokens } } },
  });
  await play(cost(0.25), using(110));
  await play(cost(0.75), using(153));
  expect((await shared.sessions.get(id)).usage).toEqual({
    input_tokens: 240,
    output_tokens: 23,
    cost_usd: 0.75,
  });
});

test.each([
  ["loads", 1],
  ["resumes", 3],
])("an agent that %s goes on with its conversation, without its past", async (manner, cost_usd) => {
  const first = await start({ args: [manner] });
  await first.play({ say: "one" });
  const { conversation_id } = await shared.sessions.get(first.id);
  await shared.sessions.stop(first.id);
  const { id, play } = await start({ resume: first.id });
  expect(await play(cost(3), { say: "two" })).toMatchObject({ result: "two" });
  expect(await shared.story(id, "message")).toHaveLength(2);
  expect(await shared.sessions.get(id)).toMatchObject({ conversation_id, usage: { cost_usd } });
});

test.each([
  ["locked", "Authentication required. Log in"],
  ["future", "does not speak version 1"],
])("a %s agent ends its session, and says why", async (args, why) => {
  const { id } = await shared.sessions.create({ agent: "toy", args: [args], prompt: "[]" });
  await shared.ends(id);
  expect(await shared.client.messages.list(id)).toMatchObject([
    { state: "failed", reason: expect.stringContaining(why) },
  ]);
});

test("half a message outlives the daemon", async () => {
  const first = await startDaemon(config);
  const { id, send } = await start({}, first);
  const message = await send([{ say: "It is " }, { ...cost(1), listen: true }]);
  await expect.poll(async () => (await first.sessions.get(id)).usage?.cost_usd).toBe(1);
  await first.close();
  const second = await startDaemon(config, first.stateDir);
  await second.sessions.interrupt(id);
  await second.client.messages.get(id, message.id, { wait_ms: 20_000 });
  expect((await second.story(id, "message")).slice(1)).toEqual(["It is session/cancel"]);
});
