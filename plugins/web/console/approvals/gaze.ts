import { computed, signal } from "@preact/signals";
import { route } from "../state/route.js";
import { sessionCalled } from "../state/store.js";
import type { Call } from "./calls.js";

const INBOX = "inbox";

const isInFront = (): boolean => !document.hidden && document.hasFocus();
const inFront = signal(isInFront());
for (const type of ["focus", "blur", "visibilitychange"]) {
  addEventListener(type, () => {
    inFront.value = isInFront();
  });
}

/** The session whose page this tab shows. */
export const shownSession = computed(() => {
  const [page, id = ""] = route.value.path;
  return page === "sessions" ? sessionCalled(id) : undefined;
});

/** What the person is looking at in this tab: a session, by its id, or the inbox. */
export const gaze = computed((): string | undefined => {
  if (!inFront.value) return undefined;
  return route.value.path[0] === "approvals" ? INBOX : shownSession.value?.id;
});

/** The gazes that take in a call. */
export function placesOf({ kind, sessionId }: Call): string[] {
  return kind === "approval" ? [sessionId, INBOX] : [sessionId];
}
