import { type Json, z } from "agentd/plugin";

const sessionId = z.string().regex(/^[a-z0-9]+$/);
const base = z.object({
  version: z.literal(1),
  server: z.string(),
  namespace: z.string(),
  session: sessionId,
});

const handleSchema = base.extend({
  /** The program's, as its pod numbers it. No other process can take it: the container ends with the program. */
  pid: z.int().min(2).nullable(),
});
export const companionHandleSchema = base.extend({ parent: sessionId });

/** What finds a session again. Its pod is named after its id. */
export type Handle = z.output<typeof handleSchema>;

/** Finds a companion in its parent's pod, though only to end it. */
export type CompanionHandle = z.output<typeof companionHandleSchema>;

export function parseHandle(stored: Json): Handle | CompanionHandle {
  const { data } = z.union([companionHandleSchema, handleSchema]).safeParse(stored);
  if (!data) throw new Error("its handle is from a newer agentd, or from another plugin");
  return data;
}
