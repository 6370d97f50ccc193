import { type StateFiles, z } from "agentd/plugin";
import { execHandleSchema } from "./handle.js";

const containerNoteSchema = z.object({
  version: z.literal(1),
  kind: z.literal("container"),
  cols: z.int(),
  rows: z.int(),
  isInStep: z.boolean(),
});

export const noteSchema = z.union([containerNoteSchema, execHandleSchema]);

/** A container's size, and whether any of its output has gone missing. Without one, recovery errs towards a gap. */
export type ContainerNote = z.output<typeof containerNoteSchema>;

/** By session, what the next daemon needs to know and cannot ask the engine. */
export type Notes = StateFiles<z.output<typeof noteSchema>>;
