import { effect, type Signal, signal } from "@preact/signals";
import { keep, recall } from "../state/storage.js";

const drafts = new Map<string, Signal<string>>();

/** What the person has typed for a session and not sent. It outlasts a reload, and goes with the browser's tab. */
export function draftOf(sessionId: string): Signal<string> {
  const known = drafts.get(sessionId);
  if (known) return known;
  const key = `agentd.draft.${sessionId}`;
  const saved = recall("sessionStorage", key);
  const draft = signal(typeof saved === "string" ? saved : "");
  effect(() => keep("sessionStorage", key, draft.value || undefined));
  drafts.set(sessionId, draft);
  return draft;
}
