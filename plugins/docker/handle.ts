import { type Json, z } from "agentd/plugin";

const base = z.object({
  version: z.literal(1),
  session: z.string().regex(/^[a-z\d]+$/),
  /** The engine's address. */
  engine: z.string(),
  container: z.string(),
});

export const execHandleSchema = base.extend({
  kind: z.literal("exec"),
  exec: z.string(),
  user: z.string(),
  /** The program's pid in the container. It counts only while the engine says that `exec` is running. */
  leader: z.int().min(2).nullable(),
});
const containerHandleSchema = base.extend({ kind: z.literal("container") });

/** Finds a session's own container again. */
export type ContainerHandle = z.output<typeof containerHandleSchema>;

/** Finds a terminal in a container that is not its own, though only to end it or to open a companion. */
export type ExecHandle = z.output<typeof execHandleSchema>;

export type Handle = ContainerHandle | ExecHandle;

export function parseHandle(stored: Json): Handle {
  const { data } = z.union([containerHandleSchema, execHandleSchema]).safeParse(stored);
  if (!data) throw new Error("its handle is from a newer agentd, or from another plugin");
  return data;
}
