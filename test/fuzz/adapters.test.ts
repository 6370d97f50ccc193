import { readFileSync } from "node:fs";
import { z } from "agentd/plugin";
import fc from "fast-check";
import { afterEach, describe, expect, test } from "vitest";
import { claude } from "../../plugins/coding-agents/claude/index.js";
import { ClaudeReader } from "../../plugins/coding-agents/claude/reader.js";
import { codex } from "../../plugins/coding-agents/codex/index.js";
import { CodexReader } from "../../plugins/coding-agents/codex/tui/reader.js";
import { gemini } from "../../plugins/coding-agents/gemini/index.js";
import { ChatReader } from "../../plugins/coding-agents/gemini/reader.js";
import { transcriptOf } from "../agents/transcript.js";
import { fuzz } from "./fuzz.js";
import { membersOf, oddValue, place, withMember } from "./mutation.js";

const text = z.string();
const action = z.union([
  z.object({ kind: z.literal("shell"), command: text, cwd: text.optional() }),
  z.object({ kind: z.enum(["read", "edit", "delete"]), paths: z.array(text) }),
  z.object({ kind: z.literal("fetch"), url: text }),
  z.object({ kind: z.literal("tool"), name: text, risk: text.optional() }),
]);
const event = (types: string, shape = {}) => z.object({ type: z.enum(types.split(" ")), ...shape });
/** `AgentEvent` and `Sign`, which only the compiler holds the adapters to. */
const eventsSchema = z.array(
  z.discriminatedUnion("type", [
    event("conversation permission_end", { id: text }),
    event("text thought error notice fatal submitted", { text }),
    event("activity", { activity: z.enum(["idle", "working", "needs_input"]) }),
    event("turn_start turn_end", { result: text.optional(), error: text.optional() }),
    event("tool_call", { id: text, name: text, summary: text.optional() }),
    event("tool_result", { id: text, text }),
    event("usage", {
      usage: z.record(
        text,
        z.custom((count) => count == null || typeof count === "number"),
      ),
    }),
    event("permission", { id: text, action }),
    event("follow unfollow", { path: text }),
    event("moved", { from: text, to: text }),
  ]),
);

/** The steps of the first session that was recorded with the real CLI. */
function recorded(name: string, mode: string) {
  const lines = readFileSync(transcriptOf({ name }, mode), "utf8").trimEnd().split("\n");
  const steps = lines.slice(2).map((line) => JSON.parse(line));
  return steps.slice(
    0,
    steps.findIndex(({ start }) => start),
  );
}

/** The steps, with some dropped or repeated, and some members made odd or given a value from elsewhere. */
function mutationsOf(steps: object[], key: string) {
  const lines = steps.filter((step) => key in step);
  const known = [...new Set(membersOf(lines).map(([holder, name]) => holder[name]))];
  const edit = fc.record({
    kind: fc.constantFrom("change", "change", "change", "change", "drop", "repeat"),
    line: place,
    member: place,
    value: fc.oneof(
      { weight: 3, arbitrary: oddValue },
      { weight: 1, arbitrary: place.map((at) => known[at % known.length]) },
    ),
  });
  const apply = (edits) =>
    steps.flatMap((step) =>
      edits
        .filter(({ line }) => lines[line % lines.length] === step)
        .reduce(
          (copies, { kind, member, value }) => {
            if (kind === "change")
              return copies.map((copy) => ({ ...copy, [key]: withMember(copy[key], member, value) }));
            return kind === "drop" ? [] : copies.concat(step);
          },
          [step],
        ),
    );
  return { edits: fc.array(edit, { maxLength: 20, size: "max" }), apply };
}

const stored = (state: unknown) => JSON.parse(JSON.stringify(state));
const CONTEXT = { id: "s", cwd: "/work", args: [], log: { warn() {} }, report() {} };

function expectSound(play: (restartAt?: number) => object[], restartAt: number) {
  const events = play();
  eventsSchema.parse(events);
  expect(JSON.stringify(play(restartAt), null, 1)).toBe(JSON.stringify(events, null, 1));
}

// A member named `__proto__` must never be taken for the prototype.
afterEach(() => expect(Object.keys(Object.prototype)).toEqual([]));

describe.each(Object.entries({ claude, codex, gemini }))("%s in structured mode", (name, agent) => {
  const steps = recorded(name, "structured");
  const { edits, apply } = mutationsOf(steps, "out");
  const isPrompt = (line) => line?.type === "user" || /^(turn\/start|session\/prompt)$/.test(line?.method);

  function play(steps, restartAt?: number) {
    const events = [];
    const context = {
      ...CONTEXT,
      report: (...more) => events.push(...more),
      write: async (line) => JSON.parse(line),
    };
    let driver = agent.structured.drive(context);
    let answered = 0;
    for (const [at, step] of steps.entries()) {
      if (at === restartAt % steps.length) {
        driver.close?.(false);
        driver = agent.structured.drive({ ...context, saved: stored(driver.save()) });
      }
      if ("out" in step) driver.read(step.out);
      else if (isPrompt(step.in) && events.some(({ activity }) => activity === "idle")) {
        if (!events.some(({ type }) => type === "fatal")) driver.send({ id: `m${at}`, text: "go" });
      } else {
        const asked = events.filter(({ type }) => type === "permission");
        for (const { id } of asked.slice(answered)) driver.answer(id, { allow: true, reason: "" });
        answered = asked.length;
      }
    }
    driver.close?.(true);
    return events;
  }

  test("is taken through whole turns by the transcript as it was recorded", () => {
    expect(play(steps).map(({ type }) => type)).toEqual(
      expect.arrayContaining(["permission", "tool_result", "text", "usage", "turn_end"]),
    );
  });

  test.each(["constructor", "__proto__"])("takes %s for a name like any other", (name) => {
    const renamed = (key, value) =>
      /^(stopReason|itemId|threadId|id)$/.test(key) && typeof value === "string" ? name : value;
    const patched = JSON.stringify(steps).replaceAll(
      "commandExecution/requestApproval",
      "fileChange/requestApproval",
    );
    expectSound((at) => play(JSON.parse(patched, renamed), at), 20);
  });

  fuzz(
    "makes sound events of a mutated transcript, and the same after a restart",
    { edits, restartAt: place },
    ({ edits, restartAt }) => expectSound((at) => play(apply(edits), at), restartAt),
    30,
  );
});

const READERS = { claude: ClaudeReader, codex: CodexReader, gemini: ChatReader };

describe.each(Object.entries(READERS))("%s in terminal mode", (name, Reader) => {
  const steps = recorded(name, "terminal").filter(({ line }) => line);
  const { edits, apply } = mutationsOf(steps, "line");

  function play(steps, restartAt?: number) {
    let reader = new Reader(undefined, CONTEXT);
    return steps.flatMap(({ file, line }, at) => {
      if (at === restartAt % steps.length) reader = new Reader(stored(reader.save()), CONTEXT);
      try {
        return file.endsWith("hooks.jsonl") ? reader.hook(line) : reader.transcript(line, `<root>/${file}`);
      } catch (error) {
        // That is how a reader has a line logged and skipped.
        if (error instanceof z.ZodError || error instanceof SyntaxError) return [];
        throw error;
      }
    });
  }

  test("is taken through whole turns by the files as they were recorded", () => {
    expect(play(steps).map(({ type }) => type)).toEqual(
      expect.arrayContaining(["submitted", "tool_result", "text", "usage"]),
    );
  });

  fuzz(
    "makes sound signs of mutated files, and the same after a restart",
    { edits, restartAt: place },
    ({ edits, restartAt }) => expectSound((at) => play(apply(edits), at), restartAt),
    30,
  );
});
