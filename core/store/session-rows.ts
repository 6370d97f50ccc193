import type { z } from "zod";
import type { Database } from "./database.js";

/** A table with at most one JSON record for each session. `noun` is what an error calls a damaged one. */
export class SessionRows<Row> {
  constructor(
    private readonly db: Database,
    private readonly table: "conversations" | "environments" | "outboxes",
    private readonly schema: z.ZodType<Row>,
    private readonly noun: string,
  ) {}

  save(sessionId: string, record: Row): void {
    this.db.write(`INSERT OR REPLACE INTO ${this.table} VALUES (?, ?)`, sessionId, JSON.stringify(record));
  }

  get(sessionId: string): Row | undefined {
    const sql = `SELECT session_id AS id, record FROM ${this.table} WHERE session_id = ?`;
    return this.db.readRecords(this.schema, `${this.noun} of session`, sql, [sessionId])[0];
  }

  remove(sessionId: string): void {
    this.db.write(`DELETE FROM ${this.table} WHERE session_id = ?`, sessionId);
  }
}
