import type { Activity, CreateSession } from "agentd/client";
import { expect } from "vitest";
import { answerTo, type ScriptedModel } from "./model.js";
import type { Stage } from "./stage.js";

const PATIENCE_MS = 30_000;

export const PROMPTS = {
  approved: "Run `touch approved.txt && ls` as the first",
  slow: 'Slowly, and with "care" for café ✓:\n\n- answer the second',
  denied: "Run `touch denied.txt` as the third",
  interrupted: "Slowly answer the fourth",
  last: "Now answer the fifth",
};

/** The model behind the agent, or what a transcript remembers of it. */
export interface Backstage {
  /** Resolves once a reply is being held back. */
  held(): Promise<void>;
  release(): void;
  /** What the model has counted since this was last asked. */
  spent(): ScriptedModel["spent"] | undefined;
  reportsCost: boolean;
}

/** Each step of the story, on whichever daemon runs now. */
function stepsOf(stage: Stage, backstage: Backstage, id: string) {
  const client = () => stage.daemon.client;
  const session = () => client().sessions.get(id);
  const send = async (text: string) => (await client().messages.send(id, { text })).id;

  async function becomes(activity: Activity) {
    expect((await client().sessions.wait(id, { activity, timeout_ms: PATIENCE_MS })).session).toMatchObject({
      activity,
    });
  }

  async function ended(message: string) {
    const outcome = await client().messages.get(id, message, { wait_ms: PATIENCE_MS });
    expect(outcome).toMatchObject({ ended_at: expect.any(String) });
    await becomes("idle");
    return outcome;
  }

  async function asks(command: string) {
    await becomes("needs_input");
    await expect
      .poll(() => client().approvals.list())
      .toMatchObject([{ session_id: id, kind: "permission", command }]);
  }

  async function decide(decision: "approve" | "deny") {
    for (const approval of await client().approvals.list())
      await client().approvals.decide(approval.id, { decision });
  }

  async function thinksAbout(text: string) {
    const message = await send(text);
    await backstage.held();
    await stage.cue();
    await expect.poll(async () => (await client().messages.get(id, message)).started_at).not.toBeNull();
    await becomes("working");
    return message;
  }

  /** Ends the session once its usage is the model's, and gives what was said in it. */
  async function finish() {
    const cost_usd = backstage.reportsCost ? expect.any(Number) : null;
    const usage = { ...backstage.spent(), cost_usd };
    await expect.poll(async () => (await session()).usage).toEqual(usage);
    await stage.cue();
    await client().sessions.stop(id);
    expect((await session()).usage).toEqual(usage);
    expect(await stage.daemon.story(id, "error")).toEqual([]);
    const { entries } = await client().sessions.log(id, { limit: 10_000 });
    const by = (role: string) =>
      entries
        .filter(({ kind, data }) => kind === "message" && Object(data).role === role)
        .map(({ text }) => text);
    return { user: by("user"), assistant: by("assistant") };
  }

  return { session, send, ended, asks, decide, thinksAbout, finish };
}

/** What every adapter must do in each mode, with the real CLI and with its transcript alike. */
export async function playStory(stage: Stage, request: CreateSession, backstage: Backstage) {
  const done = (prompt: string) => ({ state: "done", result: answerTo(prompt) });
  const { id } = await stage.daemon.sessions.create({ ...request, prompt: PROMPTS.approved });
  const first = stepsOf(stage, backstage, id);

  // A request for permission outlives the daemon.
  await first.asks("touch approved.txt && ls");
  await stage.restart();
  await first.asks("touch approved.txt && ls");
  await first.decide("approve");
  const [opening] = await stage.daemon.client.messages.list(id);
  expect(await first.ended(String(opening?.id))).toMatchObject(done(PROMPTS.approved));

  // So does a turn.
  const slow = await first.thinksAbout(PROMPTS.slow);
  await stage.restart(async () => {
    await stage.cue();
    backstage.release();
  });
  expect(await first.ended(slow)).toMatchObject(done(PROMPTS.slow));

  // A refusal ends some agents' turn, and others go on.
  const denied = await first.send(PROMPTS.denied);
  await first.asks("touch denied.txt");
  await first.decide("deny");
  const refused = await first.ended(denied);
  const wentOn = refused.state === "done";
  if (request.mode === "terminal" && !wentOn)
    expect(refused.reason).toBe("a permission was refused: owner denied it");

  const said = await first.finish();
  expect(said.user).toEqual([PROMPTS.approved, PROMPTS.slow, PROMPTS.denied]);
  expect(said.assistant.slice(0, 2)).toEqual([PROMPTS.approved, PROMPTS.slow].map(answerTo));
  expect(said.assistant.slice(2)).toEqual(wentOn && said.assistant[2] ? [answerTo(PROMPTS.denied)] : []);
  expect(await stage.daemon.story(id, "tool_call")).toEqual([
    expect.stringContaining("touch approved.txt && ls"),
    expect.stringContaining("touch denied.txt"),
  ]);
  expect((await stage.daemon.story(id, "tool_result"))[0]).toMatch(/(?<!touch )approved\.txt/);
  const { conversation_id } = await first.session();
  expect(conversation_id).toEqual(expect.any(String));

  // The conversation goes on in a new session, which counts and logs nothing of the old one again.
  const { command, caller, cols, rows } = request;
  const resumed = await stage.daemon.sessions.create({ resume: id, command, caller, cols, rows });
  const second = stepsOf(stage, backstage, resumed.id);
  const interrupted = await second.thinksAbout(PROMPTS.interrupted);
  await stage.daemon.sessions.interrupt(resumed.id);
  expect(await second.ended(interrupted)).toMatchObject({ state: "interrupted" });
  expect(await second.ended(await second.send(PROMPTS.last))).toMatchObject(done(PROMPTS.last));
  expect(await second.finish()).toEqual({
    user: [PROMPTS.interrupted, PROMPTS.last],
    assistant: [answerTo(PROMPTS.last)],
  });
  expect(await second.session()).toMatchObject({ conversation_id, resumed_from: id, cwd: stage.cwd });
}
