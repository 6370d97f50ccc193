import { inject, injectable } from "tsyringe";
import { z } from "zod";
import type { Json, LogEntry, LogPage, LogQuery, NewLogEntry } from "../api/history.js";
import { Database } from "./database.js";
import { Events } from "./events.js";
import { LogIndex } from "./log-index.js";

const DEFAULT_LIMIT = 200;
const anyJson = z.custom<Json>();

/** Quotes each word, so that no punctuation in a search is taken for FTS5's own syntax. */
function searchOf(words: string): string {
  const terms = words.split(/[\s\0]+/).filter((word) => /[\p{L}\p{N}]/u.test(word));
  return terms.map((word) => `"${word.replaceAll('"', '""')}"*`).join(" ") || '""';
}

/** The SQL that picks a query's entries, on all of its pages. */
function conditionOf(sessionId: string, { q, kind = [], after = 0, before }: LogQuery) {
  const filters: [sql: string, value: string | number][] = [
    ["session_id = ?", sessionId],
    ["seq > ?", after],
  ];
  const kinds = [kind].flat().filter(Boolean);
  if (before !== undefined) filters.push(["seq < ?", before]);
  if (kinds.length > 0) filters.push(["kind IN (SELECT value FROM json_each(?))", JSON.stringify(kinds)]);
  if (q?.trim())
    filters.push(["seq IN (SELECT rowid FROM log_search WHERE log_search MATCH ?)", searchOf(q)]);
  return { where: filters.map(([sql]) => sql).join(" AND "), values: filters.map(([, value]) => value) };
}

/** Every session's structured log, with full-text search. */
@injectable()
export class SessionLog {
  readonly #index: LogIndex;
  #lastSeq: number;

  constructor(
    @inject(Database) private readonly db: Database,
    @inject(Events) private readonly events: Events,
  ) {
    this.#index = new LogIndex(db);
    this.#lastSeq =
      db.read<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'log'")[0]?.seq ?? 0;
  }

  append(sessionId: string, { kind, text, data = null }: NewLogEntry): void {
    // An entry comes from a plugin, and the library cuts text at NUL.
    const clean = (value: unknown): string => String(value).replaceAll("\0", "\ufffd");
    const json = JSON.stringify(data) ?? "null";
    const at = new Date().toISOString();
    const entry: LogEntry = {
      seq: ++this.#lastSeq,
      at,
      kind: clean(kind),
      text: clean(text),
      data: JSON.parse(json),
    };
    this.db.atomically(() => {
      this.db.write(
        "INSERT INTO log VALUES (?, ?, ?, ?, ?, ?)",
        entry.seq,
        sessionId,
        at,
        entry.kind,
        entry.text,
        json,
      );
      this.events.publish({ type: "session.log", session_id: sessionId, entry });
    });
    this.#index.added(entry.text);
  }

  read(sessionId: string, query: LogQuery): LogPage {
    const { after, before, skip = 0, limit = DEFAULT_LIMIT } = query;
    const fromEnd = query.last ?? (before !== undefined && after === undefined);
    if (query.q) this.#index.catchUp();
    const { where, values } = conditionOf(sessionId, query);
    const rows = this.db.read<Omit<LogEntry, "data"> & { data: string }>(
      `SELECT seq, at, kind, text, data FROM log WHERE ${where} ORDER BY seq ${fromEnd ? "DESC" : "ASC"} LIMIT ? OFFSET ?`,
      ...values,
      limit + 1,
      skip,
    );
    const entries = rows
      .slice(0, limit)
      .map((row): LogEntry => ({ ...row, data: this.db.decode(anyJson, row.data, `log entry ${row.seq}`) }));
    const onward = rows.length > limit ? (entries.at(-1)?.seq ?? null) : null;
    const page = fromEnd
      ? { entries: entries.reverse(), next: null, previous: onward }
      : { entries, next: onward };
    if (!query.count) return page;
    const counts = this.db.read<{ kind: string; count: number }>(
      `SELECT kind, count(*) AS count FROM log WHERE ${where} GROUP BY kind ORDER BY kind`,
      ...values,
    );
    return { ...page, counts };
  }

  remove(sessionId: string): void {
    this.db.write("DELETE FROM log WHERE session_id = ?", sessionId);
  }
}
