import { effect, type Signal, signal } from "@preact/signals";

const drafts = new Map<string, Signal<string>>();

/** Without storage, a draft still lasts as long as the page. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch (error) {
    console.warn("a draft is not stored", error);
    return undefined;
  }
}

/** What the person has typed for a session and not sent. It outlasts a reload, and goes with the browser's tab. */
export function draftOf(sessionId: string): Signal<string> {
  const known = drafts.get(sessionId);
  if (known) return known;
  const key = `agentd.draft.${sessionId}`;
  const draft = signal(withStorage((storage) => storage.getItem(key)) ?? "");
  effect(() => {
    const text = draft.value;
    withStorage((storage) => (text ? storage.setItem(key, text) : storage.removeItem(key)));
  });
  drafts.set(sessionId, draft);
  return draft;
}
