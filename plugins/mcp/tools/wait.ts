import type { Client, LogEntry, Wait, WaitResult } from "agentd/client";
import { AgentdError, z } from "agentd/plugin";
import { reportScreenEnd } from "../reports/screen.js";
import { reportSession } from "../reports/session.js";
import { clip, paragraphs } from "../reports/wording.js";
import { defineTool, READS } from "../tool.js";
import { session, waitMs } from "./arguments.js";

const conditions = z.object({
  text: z.string().optional().describe("Until this text is on the screen or in its history."),
  regex: z
    .string()
    .optional()
    .describe("Until this JavaScript pattern matches there; ^ and $ match at lines."),
  idle_ms: z.int().min(0).optional().describe("Until there has been no input or output for this long."),
  exit: z.boolean().optional().describe("Until the session itself exits. For a command, use get_command."),
  control: z.enum(["agent"]).optional().describe("Until the person who took the session over hands it back."),
  activity: z
    .array(z.enum(["working", "idle", "needs_input"]))
    .optional()
    .describe(
      'Until its agent is in one of these states. ["idle", "needs_input"] is until it stops working.',
    ),
  started: z.boolean().optional().describe("Until a starting session runs, or its start is denied or fails."),
});

/** A condition for the daemon, and what it waits for in words. */
type Goal = readonly [condition: Wait, words: string];

/** An empty or false value counts as left out, as some models fill in every argument. */
function goalOf(given: z.output<typeof conditions>): Goal {
  const { text, regex, idle_ms, exit, control, activity, started } = given;
  const goals: Goal[] = [];
  if (text) goals.push([{ text }, "the text to appear"]);
  if (regex) goals.push([{ regex }, "the pattern to match"]);
  if (idle_ms) goals.push([{ idle_ms }, `${idle_ms} ms of quiet`]);
  if (exit) goals.push([{ exit }, "the session to exit"]);
  if (control) goals.push([{ control }, "control to be handed back"]);
  if (activity?.length) goals.push([{ activity }, `the activity ${activity.join(" or ")}`]);
  // A session counts as quiet only once it runs, or has exited.
  if (started) goals.push([{ idle_ms: 0 }, "the start to be settled"]);
  const [goal, ...others] = goals;
  if (goal && others.length === 0) return goal;
  throw new AgentdError("invalid_request", `give exactly one of ${Object.keys(conditions.shape).join(", ")}`);
}

function outcomeOf({ matched, session }: WaitResult, words: string): string {
  if (matched) return `Done waiting for ${words}.`;
  if (session.state === "exited") return `Stopped waiting for ${words}, as the session has exited.`;
  return `Timed out waiting for ${words}. Call wait again to keep waiting.`;
}

/** Only the log has what a person said as they handed back. */
async function lastControlChange(client: Client, id: string): Promise<string | undefined> {
  let last: LogEntry | undefined;
  for (;;) {
    const { entries } = await client.sessions.log(id, { kind: "control", after: last?.seq });
    if (entries.length === 0) return last && `Last change of control: ${clip(last.text)}`;
    last = entries.at(-1);
  }
}

export const wait = defineTool({
  name: "wait",
  title: "Wait for a session",
  description:
    "Wait for one thing in a session, and get the end of its screen. Give exactly one of text, regex, idle_ms, exit, control, activity and started. What is already true ends the wait at once, and that includes text in the command line that was typed.",
  annotations: READS,
  input: z.strictObject({
    session,
    ...conditions.shape,
    scrollback: z
      .int()
      .min(0)
      .optional()
      .describe("Lines of history that text and regex search. Left out, all."),
    wait_ms: waitMs,
  }),
  async run({ session, scrollback, wait_ms: timeout_ms, ...given }, { client, signal }) {
    const [condition, words] = goalOf(given);
    const result = await client.sessions.wait(session, { ...condition, scrollback, timeout_ms }, { signal });
    const { id, state, capabilities } = result.session;
    const hasScreen = state === "running" || (state !== "starting" && capabilities.terminal_streaming);
    return paragraphs(
      outcomeOf(result, words),
      given.control && (await lastControlChange(client, id)),
      reportSession(result.session),
      hasScreen && reportScreenEnd(await client.sessions.screen(id)),
    );
  },
});
