import { type Json, z } from "agentd/plugin";

const handleSchema = z.object({
  version: z.literal(1),
  session: z.string(),
  stdio: z.enum(["terminal", "pipes"]),
});

/** What finds a session again. It holds no pid, as that may be another process's after a restart. */
export type Handle = z.output<typeof handleSchema>;

export function parseHandle(stored: Json): Handle {
  const { data } = handleSchema.safeParse(stored);
  if (!data) throw new Error("its handle is from a newer agentd, or from another plugin");
  return data;
}
