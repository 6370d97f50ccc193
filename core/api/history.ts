import { z } from "zod";
import { approvalSchema } from "./approval.js";
import { sessionSchema } from "./session.js";

export const logEntrySchema = z.object({
  seq: z.int().describe("Grows with each entry. Pass it as `after` to read on from there."),
  at: z.iso.datetime(),
  kind: z.string(),
  text: z.string(),
  data: z.custom<Json>().describe("Any JSON value."),
});

export const logPageSchema = z.object({
  entries: z.array(logEntrySchema),
  next: z.int().nullable().describe("The `after` of the next page; null on the last."),
  previous: z
    .int()
    .nullable()
    .optional()
    .describe(
      "When reading from the end, in place of `next`: the `before` of the earlier page; null on the first.",
    ),
  counts: z
    .array(z.object({ kind: z.string(), count: z.int() }))
    .optional()
    .describe("With `count`: how many entries match on all pages, for each kind."),
});

export const eventSchema = z.object({
  id: z.int(),
  at: z.iso.datetime(),
  type: z.enum([
    "session.created",
    "session.updated",
    "session.exited",
    "session.deleted",
    "session.log",
    "session.activity",
    "approval.requested",
    "approval.decided",
    "reset",
  ]),
  session_id: z.string().nullable(),
  session: sessionSchema.optional().describe("The session as it then was."),
  entry: logEntrySchema.optional().describe("For `session.log`."),
  approval: approvalSchema.optional().describe("For `approval.requested` and `approval.decided`."),
});

/** Any value that JSON can hold. */
export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** One entry of a session's log. */
export type LogEntry = z.output<typeof logEntrySchema>;

/** An entry to append to a session's log. */
export interface NewLogEntry {
  kind: string;
  text: string;
  data?: Json;
}

/** One page of a session's log. */
export type LogPage = z.output<typeof logPageSchema>;

/** What to read from a session's log. */
export interface LogQuery {
  /** Words that must all occur. A word matches by its beginning. */
  q?: string;
  /** Any of these. */
  kind?: string | readonly string[];
  after?: number;
  /** Only entries before this one. Without `after`, it reads from the end, as `last` does. */
  before?: number;
  /** Gives the last entries that match, still oldest first. */
  last?: boolean;
  /** Leaves out this many, at the end that is read from. */
  skip?: number;
  /** Adds `counts`. */
  count?: boolean;
  limit?: number;
}

/** Something that happened in the daemon. `reset` means that older events are gone: list the sessions again. */
export type DaemonEvent = z.output<typeof eventSchema>;
