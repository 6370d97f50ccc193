import type { Activity } from "../api/agent.js";
import { excerptOf } from "../commands/excerpt.js";
import type { ConversationRecord } from "../store/conversation-store.js";
import type { MessageQueue } from "./message-queue.js";
import { describeAction } from "./permission-policy.js";

type Queue = Pick<MessageQueue, "head" | "open">;

/** What a person must clear away before an idle agent can have the messages that wait for it. */
export function blockOf(
  { activity, hold }: ConversationRecord,
  { head, open }: Queue,
  holder: string | null,
): string | undefined {
  if (activity !== "idle" || open.length === 0) return undefined;
  if (!head) return `a message waits, as ${holder} has control; \`agentd handback\` hands it back`;
  return head.state === "queued" && hold !== null ? `a message waits, as ${hold}` : undefined;
}

/**
 * A session's activity and its reason, from what its driver said, its messages, and what blocks those.
 * A message counts from when it is accepted, so a wait for `idle` that follows one never sees the idleness before it.
 */
export function activityOf(
  { activity, reason, hold, permissions }: ConversationRecord,
  { head, open }: Queue,
  block: string | undefined,
): [Activity, reason: string | null] {
  const asked = permissions.find(({ approval_id }) => approval_id !== null);
  if (asked)
    return ["needs_input", `approval ${asked.approval_id}: ${excerptOf(describeAction(asked.action), 200)}`];
  // A dialog that policy is about to answer needs nobody.
  if (permissions.length > 0) return ["working", null];
  if (activity !== "idle") return [activity, reason];
  if (head?.state === "awaiting_approval") return ["needs_input", `approval ${head.approval_id}: a message`];
  if (block !== undefined) return ["needs_input", block];
  if (open.length > 0) return ["working", null];
  return ["idle", hold ?? reason];
}
