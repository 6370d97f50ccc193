import type { Activity } from "../api/agent.js";
import { excerptOf } from "../commands/excerpt.js";
import type { ConversationRecord } from "../store/conversation-store.js";
import type { MessageRecord } from "../store/message-store.js";
import { describeAction } from "./permission-policy.js";

/**
 * A session's activity and its reason, from what its driver said and the message whose turn it is.
 * A message counts from when it is accepted, so a wait for `idle` that follows one never sees the idleness before it.
 */
export function activityOf(
  { activity, reason, hold, permissions }: ConversationRecord,
  message: MessageRecord | undefined,
): [Activity, reason: string | null] {
  const asked = permissions.find(({ approval_id }) => approval_id !== null);
  if (asked)
    return ["needs_input", `approval ${asked.approval_id}: ${excerptOf(describeAction(asked.action), 200)}`];
  // A dialog that policy is about to answer needs nobody.
  if (permissions.length > 0) return ["working", null];
  if (activity !== "idle") return [activity, reason];
  if (message?.state === "awaiting_approval")
    return ["needs_input", `approval ${message.approval_id}: a message`];
  if (message && (message.state === "running" || hold === null)) return ["working", null];
  return ["idle", hold ?? reason];
}
