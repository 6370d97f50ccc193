import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startPuppet, withPuppets } from "../../support/agents/puppet.js";
import { holdTimersOf } from "../../support/clock.js";
import { sharedDaemon, startDaemon } from "../../support/daemon.js";
import { scratch } from "../../support/scratch.js";
import { scriptedBackend } from "../../support/scripted-backend.js";

const daemon = sharedDaemon(withPuppets());

function gate() {
  const path = join(scratch(), "gate");
  return { step: `gate ${path}`, open: () => writeFileSync(path, "") };
}

test("messages wait their turn, keep their order, and each gets its own result", async () => {
  const { step, open } = gate();
  const puppet = await startPuppet(daemon, { prompt: `${step}\nsay first` });
  const sent = [];
  for (const text of ["second", "third"]) sent.push(await puppet.send(text));
  expect(sent[1]).toMatchObject({
    state: "queued",
    from: "owner",
    reason: expect.stringContaining("waits for message"),
  });
  expect((await daemon.sessions.wait(puppet.id, { activity: "idle", timeout_ms: 0 })).matched).toBe(false);
  open();
  await puppet.becomes("idle");
  expect(await daemon.client.messages.list(puppet.id)).toMatchObject(
    ["first", "heard second", "heard third"].map((result) => ({ state: "done", result })),
  );
  expect((await daemon.story(puppet.id, "message")).slice(1)).toEqual([
    "first",
    "second",
    "heard second",
    "third",
    "heard third",
  ]);
});

test("activity changes once for a run of turns, and each change is an event", async () => {
  const seen = [];
  const events = daemon.client.events({ after: 0 });
  const { step, open } = gate();
  const puppet = await startPuppet(daemon, { prompt: step });
  await puppet.send("more");
  open();
  await puppet.becomes("idle");
  await puppet.tell("again");
  await daemon.sessions.stop(puppet.id);
  for await (const { type, session } of events) {
    if (session?.id === puppet.id && type !== "session.updated") seen.push([type, session.activity]);
    if (session?.id === puppet.id && session.exit) break;
  }
  expect(seen).toEqual([
    ["session.created", "working"],
    ["session.activity", "idle"],
    ["session.activity", "working"],
    ["session.activity", "idle"],
    ["session.exited", null],
  ]);
});

test("a retried message is sent once", async () => {
  const { id } = await startPuppet(daemon);
  const post = (wait_ms: number) =>
    daemon.http("POST", `/v1/sessions/${id}/messages`, { text: "once", wait_ms }, { "idempotency-key": "k" });
  const [first, second] = [await post(0), await post(30_000)];
  expect(second.body).toMatchObject({ id: first.body.id, result: "heard once" });
  expect(await daemon.client.messages.list(id)).toHaveLength(1);
});

test("an interrupt ends the turn, and a queued message can be withdrawn", async () => {
  const puppet = await startPuppet(daemon);
  await puppet.becomes("idle");
  const [running, unwanted, next] = [
    await puppet.send(gate().step),
    await puppet.send("no"),
    await puppet.send("yes"),
  ];
  expect((await daemon.client.messages.interrupt(puppet.id, unwanted.id)).state).toBe("interrupted");
  await daemon.sessions.interrupt(puppet.id);
  expect(await puppet.ended(running)).toMatchObject({ state: "interrupted", reason: "owner interrupted it" });
  expect((await puppet.ended(next)).result).toBe("heard yes");
  expect(await daemon.story(puppet.id, "message")).not.toContain("heard no");
});

test("an interrupt that catches a message in mid-submission leaves the next one alone", async () => {
  const { step, open } = gate();
  const puppet = await startPuppet(daemon);
  await puppet.becomes("idle");
  const [unwanted, next] = [await puppet.send("stall"), await puppet.send(`${step}\nsay untouched`)];
  expect((await daemon.client.messages.interrupt(puppet.id, unwanted.id)).state).toBe("interrupted");
  open();
  expect(await puppet.ended(next)).toMatchObject({ state: "done", result: "untouched" });
});

test("an interrupt does not wait for the end of a turn that never began", async () => {
  const puppet = await startPuppet(daemon);
  await puppet.tell(`emit {"type":"turn_end"}\nemit {"type":"activity","activity":"needs_input"}\nhang`);
  await puppet.becomes("needs_input");
  // An interrupt that waited out its limit would now never be answered.
  holdTimersOf(10_000);
  expect((await daemon.sessions.interrupt(puppet.id)).activity).toBe("needs_input");
});

test("an agent that exits fails its messages, and the log keeps those that it never got", async () => {
  const { step, open } = gate();
  const puppet = await startPuppet(daemon);
  const sent = [await puppet.send(`${step}\nexit 3`), await puppet.send("my long task")];
  open();
  for (const message of sent)
    expect(await puppet.ended(message)).toMatchObject({ state: "failed", reason: "the session has ended" });
  expect(await daemon.story(puppet.id, "warning")).toEqual([
    expect.stringMatching(/not submitted.*my long task/),
  ]);
  await expect(puppet.send("late")).rejects.toMatchObject({ code: "session_not_running" });
});

test("a failed turn is told apart from a finished one, and a fatal error ends the session", async () => {
  const puppet = await startPuppet(daemon);
  const failed = await puppet.tell(`emit {"type":"turn_end","error":"overloaded"}\n${gate().step}`);
  expect(failed).toMatchObject({ state: "failed", reason: "overloaded" });
  expect((await puppet.becomes("idle")).activity_reason).toContain("overloaded");
  expect(await puppet.tell('emit {"type":"fatal","text":"not logged in"}')).toMatchObject({
    state: "failed",
    reason: "not logged in",
  });
  expect((await daemon.ends(puppet.id)).reason).toBe("not logged in");
});

test("a held agent gets no message until the hold is over, and is not idle meanwhile", async () => {
  const { step, open } = gate();
  const puppet = await startPuppet(daemon);
  await puppet.tell(
    `emit {"type":"hold","reason":"a draft"}\nemit {"type":"turn_end"}\n${step}\nemit {"type":"hold"}\n${gate().step}`,
  );
  const held = await puppet.send("later");
  expect(held).toMatchObject({ state: "queued", reason: "a draft" });
  expect(
    (await daemon.sessions.wait(puppet.id, { activity: ["idle", "needs_input"] })).session,
  ).toMatchObject({
    activity: "needs_input",
    needs: "unblocking",
    activity_reason: "a message waits, as a draft",
  });
  open();
  expect((await puppet.ended(held)).result).toBe("heard later");
});

test("an agent's message that waits behind a person's control needs that person", async () => {
  const { step, open } = gate();
  const puppet = await startPuppet(daemon, { prompt: step });
  const held = await daemon.client.asAgent().messages.send(puppet.id, { text: "later" });
  await daemon.sessions.control(puppet.id, { owner: "user" });
  open();
  expect(
    (await daemon.sessions.wait(puppet.id, { activity: ["idle", "needs_input"] })).session,
  ).toMatchObject({
    activity: "needs_input",
    activity_reason: expect.stringContaining("owner has control"),
  });
  await daemon.sessions.control(puppet.id, { owner: "agent" });
  expect((await puppet.ended(held)).result).toBe("heard later");
  await puppet.becomes("idle");
});

test("usage adds up by session and label, and cost stays null where none is reported", async () => {
  const cost = (cost_usd: number) => `emit ${JSON.stringify({ type: "usage", usage: { cost_usd } })}`;
  const [priced, unpriced] = await Promise.all(
    ["a", "b"].map((team) => startPuppet(daemon, { labels: { sum: "", team } })),
  );
  for (const text of [cost(0.1), cost(0.2), cost(-5)]) await priced.tell(text);
  await unpriced.tell("free");
  expect(await daemon.sessions.usage(priced.id)).toEqual({
    input_tokens: 30,
    output_tokens: 3,
    cost_usd: 0.3,
  });
  expect(await daemon.client.usage({ label: ["sum"], by: "team" })).toMatchObject({
    input_tokens: 40,
    cost_usd: 0.3,
    sessions_without_cost: 1,
    groups: expect.arrayContaining([
      expect.objectContaining({ value: "b", input_tokens: 10, cost_usd: null }),
    ]),
  });
  const scoped = await daemon.holderOf({ role: "viewer", sessions: [unpriced.id] });
  expect(await scoped.client.usage()).toMatchObject({ sessions: 1, cost_usd: null });
});

test.each([
  [{ agent: "pupet" }, "unknown_agent", 'Did you mean "puppet"'],
  [{ agent: "puppet", mode: "terminal" }, "invalid_request", "It runs in structured mode"],
  [{ agent: "puppet", command: ["no-such-agent"] }, "program_not_found", "npm install puppet"],
  [{ prompt: "echo typed into a shell" }, "invalid_request", "Configured: puppet"],
  [{ agent: "puppet", pane: true }, "invalid_request", "can split"],
])("%j is refused with a way out, and leaves nothing", async (request, code, hint) => {
  const before = await daemon.sessions.list();
  await expect(daemon.sessions.create(request)).rejects.toMatchObject({
    code,
    hint: expect.stringContaining(hint),
  });
  expect(await daemon.sessions.list()).toHaveLength(before.length);
});

describe("a session with no agent", () => {
  test("gets a person's message as a paste that cannot end early, and then Enter", async () => {
    const { id } = await daemon.sh(
      "stty raw -echo; printf '\\033[?2004hready'; head -c 21 | od -An -c | tr -d ' \\n'",
    );
    await daemon.sees(id, "ready");
    const sent = await daemon.client.messages.send(id, { text: "a\r\nb\x1b[201~", wait_ms: 30_000 });
    expect(sent).toMatchObject({ state: "done", result: null });
    await daemon.sees(id, String.raw`033[200~a\nb[201~033[201~\r`);
  });

  test("has no activity, and takes no message from an agent", async () => {
    const { id, activity } = await daemon.sh("cat");
    expect(activity).toBeNull();
    const refusal = { code: "not_an_agent" };
    await expect(daemon.sessions.wait(id, { activity: "idle" })).rejects.toMatchObject(refusal);
    await expect(daemon.client.asAgent().messages.send(id, { text: "hi" })).rejects.toMatchObject(refusal);
  });

  test("hands messages to a process that takes them", async () => {
    const message = async ({ from, text }) => `${from} said ${text}`;
    const own = await startDaemon(scriptedBackend({}, { process: { message } }).config);
    const { id } = await own.sessions.create();
    expect((await own.client.messages.send(id, { text: "hi", wait_ms: 30_000 })).result).toBe(
      "owner said hi",
    );
  });
});

test("a session says what it needs only for as long as it needs input", async () => {
  const puppet = await startPuppet(daemon, { security_level: "elevated" });
  const asking = await puppet.send('ask {"kind":"shell","command":"touch file"}');
  expect((await puppet.becomes("needs_input")).needs).toBe("approval");
  await daemon.client.messages.interrupt(puppet.id, asking.id);
  expect(await puppet.becomes("idle")).not.toHaveProperty("needs");
  await puppet.send(
    'emit {"type":"activity","activity":"needs_input","reason":"approval of: a look-alike"}\nhang',
  );
  expect((await puppet.becomes("needs_input")).needs).toBe("answer");
  expect(await daemon.sessions.stop(puppet.id)).not.toHaveProperty("needs");
});
