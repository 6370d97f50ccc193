import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { scratch } from "../../support/scratch.js";

// What the recorded story leaves out. The lines have the shapes that test/agents/codex.live.ts meets.
const daemon = sharedDaemon();

/** A session whose `codex app-server` is played by the test. */
async function start(args: string[] = []) {
  const cwd = scratch({ said: "", heard: "" });
  const command = ["sh", "-c", 'echo "$@" >args; tail -n +1 -f said & exec cat >heard', "codex"];
  const { id } = await daemon.sessions.create({
    agent: "codex",
    mode: "structured",
    backend: "pty",
    security_level: "elevated",
    command,
    args,
    cwd,
  });
  onTestFinished(async () => void (await daemon.sessions.delete(id)));
  const lines = () =>
    readFileSync(join(cwd, "heard"), "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const say = (line: object) => appendFileSync(join(cwd, "said"), `${JSON.stringify(line)}\n`);
  const tell = (method: string, params: object, id?: number) =>
    say({ id, method, params: { threadId: "main", ...params } });

  async function hears(wanted: object) {
    await expect.poll(() => lines().at(-1)).toMatchObject(wanted);
    return lines().at(-1);
  }

  const reply = async (method: string, answer: object) =>
    say({ id: (await hears({ method })).id, ...answer });
  await reply("initialize", { result: {} });
  const open = () => reply("thread/start", { result: { thread: { id: "main" } } });
  const send = (text: string) => daemon.client.messages.send(id, { text, wait_ms: 30_000 });
  return { id, cwd, tell, hears, reply, open, send };
}

async function pending() {
  await expect.poll(() => daemon.client.approvals.list()).toHaveLength(1);
  const [approval] = await daemon.client.approvals.list();
  return {
    ...approval,
    approve: () => daemon.client.approvals.decide(String(approval?.id), { decision: "approve" }),
  };
}

const turn = (status: string, error?: object) => ({ turn: { id: "turn", status, error } });

test("each kind of request is shown as what it would do, and allowed once", async () => {
  const codex = await start();
  await codex.open();
  const moved = { path: "/w/a", kind: { type: "update", move_path: "/w/b" } };
  const item = { type: "fileChange", id: "patch", status: "inProgress" };
  codex.tell("item/started", {
    item: { ...item, changes: [moved, { path: "/w/c", kind: { type: "delete" } }] },
  });
  const run = "item/commandExecution/requestApproval";
  const once = { decision: "accept" };
  const tool = { codex_approval_kind: "mcp_tool_call", tool_name: "jot", tool_params: { text: "hi" } };
  const permissions = { network: { enabled: true } };
  const requests = [
    [run, { command: `/bin/zsh -lc "touch \\"it's\\" "'$B!'` }, `touch "it's" $B!`, once],
    [run, { command: "./bash -lc 'touch a'" }, "./bash -lc 'touch a'", once],
    [run, { command: "bash -c 'touch a' && touch b" }, "bash -c 'touch a' && touch b", once],
    [run, { kind: "writeStdin", command: "ls" }, 'writeStdin "ls"', once],
    [run, { command: "ls", networkApprovalContext: { host: "a.test", protocol: "https" } }, "a.test", once],
    ["item/fileChange/requestApproval", { itemId: "patch" }, "delete /w/a /w/b /w/c", once],
    ["item/fileChange/requestApproval", { itemId: "patch", grantRoot: "/w" }, 'write_access "/w"', once],
    [
      "item/permissions/requestApproval",
      { permissions },
      "request_permissions",
      { permissions, scope: "turn" },
    ],
    [
      "mcpServer/elicitation/request",
      { serverName: "notes", message: "?", _meta: tool },
      'mcp__notes__jot {"text":"hi"}',
      { action: "accept" },
    ],
  ] as const;
  for (const [id, [method, params, shown, result]] of requests.entries()) {
    codex.tell(method, params, id);
    const { command, approve } = await pending();
    expect(command).toContain(shown);
    await approve();
    await codex.hears({ id, result });
  }
});

test("a request that agentd cannot serve is answered, and what it does not know is logged", async () => {
  const codex = await start();
  await codex.open();
  codex.tell("item/tool/requestUserInput", { questions: [{ id: "q", question: "Which?" }] }, 1);
  await codex.hears({
    id: 1,
    result: { answers: { q: { answers: [expect.stringContaining("end your turn")] } } },
  });
  codex.tell("mcpServer/elicitation/request", { serverName: "notes", message: "Your name?", _meta: null }, 2);
  await codex.hears({ id: 2, result: { action: "decline" } });
  codex.tell("item/completed", { item: { type: "hologram", id: "h" } });
  codex.tell("attestation/generate", {}, 3);
  await codex.hears({ id: 3, error: { code: -32601 } });
  expect(await daemon.story(codex.id, "raw")).toEqual([
    expect.stringContaining("hologram"),
    expect.stringContaining("attestation"),
  ]);
});

test("a subagent's usage counts, its turn ends nothing, and its request outlives the agent's turn", async () => {
  const codex = await start();
  await codex.open();
  const message = codex.send("Delegate");
  await codex.reply("turn/start", { result: {} });
  codex.tell("turn/started", turn("inProgress"));
  const threadId = "child";
  const tokens = (n: number) => ({ inputTokens: 10 * n, outputTokens: n });
  // A forked thread's total begins with its parent's, and a total may come twice.
  for (const total of [7, 7, 9])
    codex.tell("thread/tokenUsage/updated", {
      threadId,
      tokenUsage: { total: tokens(total), last: tokens(1) },
    });
  codex.tell("turn/completed", { threadId, ...turn("interrupted") });
  codex.tell("item/completed", { item: { type: "agentMessage", id: "a", text: "Mine" } });
  codex.tell("item/completed", { threadId, item: { type: "agentMessage", id: "b", text: "The child's" } });
  codex.tell("item/commandExecution/requestApproval", { threadId, command: "touch a" }, 0);
  codex.tell("turn/completed", turn("completed"));
  expect(await message).toMatchObject({ state: "done", result: "Mine" });
  expect((await daemon.sessions.get(codex.id)).usage).toEqual({
    input_tokens: 30,
    output_tokens: 3,
    cost_usd: null,
  });
  await (await pending()).approve();
  await codex.hears({ id: 0, result: { decision: "accept" } });
});

test("a turn that is refused, fails or is interrupted before it has begun ends its message", async () => {
  const codex = await start();
  await codex.open();
  const refused = codex.send("/compact");
  await codex.reply("thread/compact/start", { error: { code: 1, message: "nothing to compact" } });
  expect(await refused).toMatchObject({ state: "failed", reason: "nothing to compact" });

  const failed = codex.send("/review the plan");
  await codex.hears({ method: "review/start", params: { target: { instructions: "the plan" } } });
  codex.tell("turn/completed", turn("failed", { message: '{"error":{"message":"401 Unauthorized"}}' }));
  expect((await failed).reason).toBe("401 Unauthorized (to sign in, run `codex login`)");

  const interrupted = codex.send("/reviews are late");
  await codex.hears({ method: "turn/start" });
  const interrupting = daemon.sessions.interrupt(codex.id);
  codex.tell("turn/started", turn("inProgress"));
  await codex.hears({ method: "turn/interrupt", params: { turnId: "turn" } });
  codex.tell("turn/completed", turn("interrupted"));
  await interrupting;
  expect((await interrupted).state).toBe("interrupted");
});

test("the user's options reach the thread or the server, and a thread that cannot open ends the session", async () => {
  const codex = await start(["-m", "other", "--sandbox=read-only", "--enable", "goals"]);
  const { params } = await codex.hears({ method: "thread/start" });
  expect(params).toEqual({ model: "other", sandbox: "read-only" });
  expect(readFileSync(join(codex.cwd, "args"), "utf8")).toBe("app-server --enable goals\n");
  await codex.reply("thread/start", { error: { code: 1, message: "no such model" } });
  expect((await daemon.ends(codex.id)).reason).toContain("no such model");
});
