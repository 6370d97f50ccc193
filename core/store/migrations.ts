/** The store's format is the number of these that have run. Never edit one that is released: add another. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE sessions (
    id     TEXT PRIMARY KEY,
    record TEXT NOT NULL,  -- JSON: the session as the API shows it, less what only a running daemon knows
    handle TEXT            -- JSON: what its backend needs to find it again
  ) STRICT;

  -- Sessions that were ended while their backend was out of reach. Their processes are still to be stopped.
  CREATE TABLE abandoned (
    id      TEXT PRIMARY KEY,
    backend TEXT NOT NULL,
    handle  TEXT
  ) STRICT;

  CREATE TABLE events (
    id    INTEGER PRIMARY KEY,
    at    TEXT NOT NULL,
    event TEXT NOT NULL
  ) STRICT;

  CREATE TABLE log (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL,
    at         TEXT NOT NULL,
    kind       TEXT NOT NULL,
    text       TEXT NOT NULL,
    data       TEXT NOT NULL
  ) STRICT;
  CREATE INDEX log_by_session ON log (session_id, seq);

  CREATE VIRTUAL TABLE log_search USING fts5 (text, content = log, content_rowid = seq);
  CREATE TRIGGER log_added AFTER INSERT ON log BEGIN
    INSERT INTO log_search (rowid, text) VALUES (new.seq, new.text);
  END;
  CREATE TRIGGER log_removed AFTER DELETE ON log BEGIN
    INSERT INTO log_search (log_search, rowid, text) VALUES ('delete', old.seq, old.text);
  END;

  CREATE TABLE idempotency (
    key         TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    session_id  TEXT NOT NULL,
    at          TEXT NOT NULL
  ) STRICT;
  `,
];
