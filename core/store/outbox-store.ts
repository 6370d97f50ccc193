import { inject, injectable } from "tsyringe";
import { z } from "zod";
import { Database } from "./database.js";
import { SessionRows } from "./session-rows.js";

const outboxSchema = z.object({
  /** How many lines the agent was given before these. */
  given: z.int(),
  lines: z.array(z.string()),
});

/** The latest lines for an agent, which a dead link may have swallowed. */
export type Outbox = z.output<typeof outboxSchema>;

/** Each live agent's outbox. It is apart from the conversation, which is written again for every line of output. */
@injectable()
export class OutboxStore extends SessionRows<Outbox> {
  constructor(@inject(Database) db: Database) {
    super(db, "outboxes", outboxSchema, "the outbox");
  }
}
