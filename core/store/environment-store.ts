import { inject, injectable } from "tsyringe";
import { z } from "zod";
import { Database } from "./database.js";
import { SessionRows } from "./session-rows.js";

const marksSchema = z.record(z.string(), z.string().nullable());
const recordSchema = z.object({ inherited: marksSchema, requested: marksSchema, final: marksSchema });

/** Variables' names, each with a short keyed digest of its value, or null for one that was unset. Never a value. */
export type Marks = z.output<typeof marksSchema>;

export type EnvironmentRecord = z.output<typeof recordSchema>;

/** What lets the next daemon tell whether a companion has its parent's variables. */
@injectable()
export class EnvironmentStore extends SessionRows<EnvironmentRecord> {
  constructor(@inject(Database) db: Database) {
    super(db, "environments", recordSchema, "the variables' names");
  }
}
