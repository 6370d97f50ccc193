import { type AgentInfo, type Client, hasEnded, type MessageInfo } from "agentd/client";
import { AgentdError, z } from "agentd/plugin";
import type { LineRange } from "../reports/excerpt.js";
import { reportMessage } from "../reports/message.js";
import { reportSession } from "../reports/session.js";
import { clip, nextCall, paragraphs } from "../reports/wording.js";
import { defineTool, ENDS, READS, RUNS } from "../tool.js";
import { filled, lineRange, session, start, startFields, waitMs } from "./arguments.js";

function rowOf({ name, description, modes }: AgentInfo): string {
  return `- ${[name, description && clip(description), `modes: ${modes.join(", ")}`].filter(Boolean).join("; ")}`;
}

async function currentMessageId(client: Client, sessionId: string): Promise<string> {
  const messages = await client.messages.list(sessionId);
  const current = messages.find((message) => !hasEnded(message)) ?? messages.at(-1);
  if (current) return current.id;
  throw new AgentdError("not_found", `session "${sessionId}" has had no message`, {
    hint: "Send one with send_message.",
  });
}

/** The session is read too, as its agent may be waiting for a person. */
async function report(client: Client, message: MessageInfo, range: LineRange = {}): Promise<string> {
  return reportMessage(message, await client.sessions.get(message.session_id), range);
}

export const listAgents = defineTool({
  name: "list_agents",
  title: "List agents",
  description: "List the agents that start_teammate can run, each with its modes, the default first.",
  annotations: READS,
  input: z.strictObject({}),
  run: async (_, { client }) => (await client.agents()).map(rowOf).join("\n") || "No agent is configured.",
});

export const startTeammate = defineTool({
  name: "start_teammate",
  title: "Start a teammate",
  description:
    "Start another coding agent in a session of its own, to work while you go on. It knows nothing of your conversation, so put all that it needs in the prompt. It stays for more messages until it is stopped.",
  annotations: RUNS,
  input: z.strictObject({
    agent: z.string().min(1).describe("A name from list_agents."),
    prompt: z.string().optional().describe("Its first message. It may have several lines."),
    ...start,
    mode: z
      .enum(["terminal", "structured"])
      .optional()
      .describe("terminal shows people the agent's own interface, and structured a transcript."),
    args: z.array(z.string()).optional().describe("Arguments for the agent's program."),
    worktree: z.string().optional().describe("A new branch's name, to give it a Git worktree of its own."),
  }),
  async run({ agent, prompt, mode, args, worktree, ...given }, { client, caller, signal }) {
    const request = {
      ...startFields(given),
      agent,
      mode,
      prompt: filled(prompt),
      args: filled(args),
      caller,
      ...(worktree && { with: { worktree: { branch: worktree } } }),
    };
    const started = await client.sessions.create(request, { signal });
    const next = prompt
      ? `Get its answer with ${nextCall("get_message", { session: started.id })}.`
      : "Give it work with send_message.";
    return paragraphs(reportSession(started), next);
  },
});

export const sendMessage = defineTool({
  name: "send_message",
  title: "Message a teammate",
  description:
    "Send a prompt to the agent in a session, and get its answer. Messages wait their turn while it is busy. If the turn is not over after wait_ms, follow it with get_message, and do not send it again. To set several teammates to work at once, give wait_ms 0.",
  annotations: RUNS,
  input: z.strictObject({
    session,
    text: z.string().describe("The prompt. It may have several lines."),
    wait_ms: waitMs,
  }),
  async run({ session, ...request }, { client, signal }) {
    return report(client, await client.messages.send(session, request, { signal }));
  },
});

export const getMessage = defineTool({
  name: "get_message",
  title: "Follow a message",
  description:
    "Wait for the end of the turn that a message began, and get the agent's answer. A long answer is cut to its head and tail: from_line and to_line give the rest.",
  annotations: READS,
  input: z.strictObject({
    session,
    message_id: z
      .string()
      .optional()
      .describe("From send_message's result. Left out, the message under way, or else the last one."),
    wait_ms: waitMs,
    ...lineRange,
  }),
  async run({ session, message_id, wait_ms, ...range }, { client, signal }) {
    const id = message_id || (await currentMessageId(client, session));
    return report(client, await client.messages.get(session, id, { wait_ms, signal }), range);
  },
});

export const interruptTeammate = defineTool({
  name: "interrupt_teammate",
  title: "Interrupt a teammate",
  description:
    "Have an agent give up the turn that it is working on, or withdraw a message that it has not seen yet. It keeps its conversation, and goes on with the next message.",
  annotations: ENDS,
  input: z.strictObject({
    session,
    message_id: z
      .string()
      .optional()
      .describe("The message to stop or withdraw. Left out, the turn under way."),
  }),
  async run({ session, message_id }, { client }) {
    if (message_id) return report(client, await client.messages.interrupt(session, message_id));
    return paragraphs(
      "It was asked to give up its turn.",
      reportSession(await client.sessions.interrupt(session)),
    );
  },
});
