import { type Actor, actorOf } from "../access/principal.js";
import { newId } from "../api/ids.js";
import type { Session } from "../sessions/session.js";
import type { MessageRecord } from "../store/message-store.js";

/** A message that is accepted now. */
export function newMessage(session: Session, text: string, by: Actor, fromSession?: string): MessageRecord {
  return {
    id: newId(),
    session_id: session.id,
    text,
    from: by.name,
    from_session: fromSession ?? null,
    state: "queued",
    reason: null,
    result: null,
    created_at: new Date().toISOString(),
    started_at: null,
    ended_at: null,
    by: actorOf(by),
  };
}
