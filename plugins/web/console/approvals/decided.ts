import { signal } from "@preact/signals";
import type { Approval } from "agentd/client";
import { onEvent } from "../state/store.js";

const MOST_KEPT = 20;

/** The approvals that were settled while this page was open, the latest first. */
export const decided = signal<readonly Approval[]>([]);

onEvent(({ type, session_id, approval }) => {
  if (type === "session.deleted")
    decided.value = decided.value.filter((each) => each.session_id !== session_id);
  else if (approval && approval.state !== "pending")
    decided.value = [approval, ...decided.value.filter(({ id }) => id !== approval.id)].slice(0, MOST_KEPT);
});
