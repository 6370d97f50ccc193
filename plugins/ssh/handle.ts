import { type Json, z } from "agentd/plugin";
import { plainPath } from "./options.js";

const addressSchema = z.object({ hostname: z.string(), port: z.number(), user: z.string() });

/** Where a host's name led when a session started. */
export type Address = z.output<typeof addressSchema>;

export const handleSchema = z.object({
  version: z.literal(1),
  session: z.string().regex(/^[a-z0-9]+$/),
  host: z.string(),
  address: addressSchema,
  folder: plainPath,
  tmux: z.string(),
});

/** What finds a session again: its host's name and address, and the folder there that holds its own. */
export type Handle = z.output<typeof handleSchema>;

export function parseHandle(stored: Json): Handle {
  const { data } = handleSchema.safeParse(stored);
  if (!data) throw new Error("its handle is from a newer agentd, or from another plugin");
  return data;
}

/** The session's own folder on its host, from the home folder there. */
export function folderOf({ folder, session }: Handle): string {
  return `${folder.startsWith("/") ? "" : "./"}${folder}/${session}`;
}
