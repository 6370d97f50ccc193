import type { Database } from "./database.js";

/** A batch is added after this long, or once it has this much text, so that none holds the daemon up. */
const BATCH_MS = 1000;
const BATCH_CHARS = 16 * 1024;

/** Keeps the log's full-text index. Adding an entry by itself would cost as much as all the rest of its commit. */
export class LogIndex {
  /** The last daemon may have left a batch. */
  #isBehind = true;
  #chars = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly db: Database) {}

  /** Notes that an entry has been written. */
  added(text: string): void {
    this.#isBehind = true;
    this.#chars += text.length;
    if (this.#chars >= BATCH_CHARS) this.catchUp();
    else this.#timer ??= setTimeout(() => this.catchUp(), BATCH_MS).unref();
  }

  /** Call this before a search. */
  catchUp(): void {
    if (!this.#isBehind) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#isBehind = false;
    this.#chars = 0;
    this.db.atomically(() => {
      this.db.write(
        "INSERT INTO log_search (rowid, text) SELECT seq, text FROM log WHERE seq > (SELECT seq FROM log_indexed)",
      );
      this.db.write("UPDATE log_indexed SET seq = max(seq, coalesce((SELECT max(seq) FROM log), 0))");
    });
  }
}
