import { inject, injectable } from "tsyringe";
import type { DaemonEvent, NewLogEntry } from "../api/history.js";
import type { SessionInfo } from "../api/session.js";
import type { Logger } from "../plugin/plugin.js";
import { Database } from "../store/database.js";
import { Events } from "../store/events.js";
import { SessionLog } from "../store/session-log.js";
import { SessionStore, type StoredSession } from "../store/session-store.js";

/** A session, as far as the journal needs it. */
export interface Journalled extends StoredSession {
  info(): SessionInfo;
}

/** Writes down what happens to sessions: the record, the event and the log entry, together or not at all. */
@injectable()
export class Journal {
  constructor(
    @inject(Database) readonly db: Database,
    @inject(SessionStore) readonly store: SessionStore,
    @inject(Events) private readonly events: Events,
    @inject(SessionLog) readonly sessionLog: SessionLog,
    @inject("log") private readonly log: Logger,
  ) {}

  note(session: Journalled, type: DaemonEvent["type"], entry?: NewLogEntry): void {
    const { id, backend, state } = session.record;
    this.db.atomically(() => {
      this.store.save(session);
      this.events.publish({ type, session_id: id, session: session.info() });
      if (entry) this.sessionLog.append(id, entry);
    });
    if (entry)
      this.log[entry.kind === "warning" ? "warn" : "info"]({ session: id, backend, state }, entry.text);
  }

  forget(session: Journalled): void {
    const { id } = session.record;
    this.db.atomically(() => {
      this.store.remove(id);
      this.sessionLog.remove(id);
      this.events.publish({ type: "session.deleted", session_id: id, session: session.info() });
    });
  }
}
