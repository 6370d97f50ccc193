import { activitySchema } from "../api/agent.js";
import { excerptOf } from "../commands/excerpt.js";
import type { AgentEvent } from "../plugin/agent.js";
import { stop } from "../sessions/actions.js";
import type { Conversation } from "./conversation.js";
import { bounded, entryOf } from "./log-entries.js";
import { addUsage } from "./usage.js";

/** A driver may be plain JavaScript, and what it says is stored. */
const textOrNull = (text: unknown): string | null =>
  text === undefined || text === null ? null : bounded(String(text));

function endTurn(
  conversation: Conversation,
  { result, error, interrupted }: AgentEvent & { type: "turn_end" },
): void {
  const { record, messages, permissions } = conversation;
  const { current } = messages;
  const failure = interrupted ? null : textOrNull(error);
  const answer = textOrNull(result) ?? record.last_text;
  permissions.drop("the turn has ended");
  if (current?.started_at) {
    if (interrupted)
      messages.end(
        current,
        "interrupted",
        conversation.interruption ?? "the agent's turn was interrupted",
        answer,
      );
    else messages.end(current, failure === null ? "done" : "failed", failure, answer);
  }
  conversation.interruption = undefined;
  conversation.isInTurn = false;
  record.last_text = null;
  record.activity = "idle";
  record.reason = failure === null ? null : `its last turn failed: ${excerptOf(failure, 200)}`;
  messages.wake();
}

function giveUp({ session, record, messages, services }: Conversation, why: string): void {
  record.activity = "working";
  for (const message of messages.open) messages.end(message, "failed", why);
  // On a later turn, as a stop may report the exit at once, in the middle of this output.
  Promise.resolve()
    .then(() => stop(session, why))
    .catch((err: unknown) =>
      services.log.warn({ err, session: session.id }, "a failed agent could not be stopped"),
    );
}

/** Turns one of a driver's events into log, activity, usage, approvals and messages' states. */
export function applyEvent(conversation: Conversation, event: AgentEvent): void {
  const { record, session, messages, permissions } = conversation;
  const entry = entryOf(event, messages.current?.started_at ? messages.current.id : undefined);
  if (entry) conversation.note(entry);
  switch (event.type) {
    case "conversation":
      if (event.id !== session.record.conversation_id)
        session.update({ conversation_id: textOrNull(event.id) });
      break;
    case "activity":
      record.activity = activitySchema.parse(event.activity);
      record.reason = textOrNull(event.reason);
      messages.wake();
      break;
    case "hold":
      record.hold = textOrNull(event.reason);
      break;
    case "turn_start":
      // An interrupt that found no turn says nothing about this one.
      if (!conversation.isInTurn) conversation.interruption = undefined;
      conversation.isInTurn = true;
      if (event.message !== undefined) messages.started(event.message);
      Object.assign(record, { activity: "working", reason: null, last_text: null });
      break;
    case "turn_end":
      endTurn(conversation, event);
      break;
    case "text":
      record.last_text = textOrNull(event.text);
      break;
    case "fatal":
      giveUp(conversation, excerptOf(String(event.text)));
      break;
    case "usage":
      session.update({ usage: addUsage(session.record.usage, event.usage) });
      break;
    case "permission":
      permissions.add(String(event.id), event.action);
      break;
    case "permission_end":
      permissions.drop("it was answered or dropped in the agent itself", String(event.id));
      break;
  }
}
