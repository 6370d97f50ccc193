import { type Json, z } from "agentd/plugin";

const handleSchema = z.object({ version: z.literal(1), session: z.string().regex(/^[a-z0-9]+$/) });

/** What finds a session again. Its tmux session and its server's socket are named after its id. */
export type Handle = z.output<typeof handleSchema>;

export function parseHandle(stored: Json): Handle {
  const { data } = handleSchema.safeParse(stored);
  if (!data) throw new Error("its handle is from a newer agentd, or from another plugin");
  return data;
}
