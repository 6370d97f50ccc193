import { inject, injectable } from "tsyringe";
import { z } from "zod";
import { Database } from "./database.js";

const marksSchema = z.record(z.string(), z.string().nullable());
const recordSchema = z.object({ inherited: marksSchema, requested: marksSchema, final: marksSchema });

/** Variables' names, each with a short keyed digest of its value, or null for one that was unset. Never a value. */
export type Marks = z.output<typeof marksSchema>;

export type EnvironmentRecord = z.output<typeof recordSchema>;

/** What lets the next daemon tell whether a companion has its parent's variables. */
@injectable()
export class EnvironmentStore {
  constructor(@inject(Database) private readonly db: Database) {}

  save(sessionId: string, record: EnvironmentRecord): void {
    this.db.write("INSERT OR REPLACE INTO environments VALUES (?, ?)", sessionId, JSON.stringify(record));
  }

  get(sessionId: string): EnvironmentRecord | undefined {
    const sql = "SELECT session_id AS id, record FROM environments WHERE session_id = ?";
    return this.db.readRecords(recordSchema, "the variables' names of session", sql, [sessionId])[0];
  }

  remove(sessionId: string): void {
    this.db.write("DELETE FROM environments WHERE session_id = ?", sessionId);
  }
}
