import { z } from "agentd/plugin";

/** A tmux server of the user's. A later one on the same socket numbers its panes from 0 again, hence the pid. */
export const addressSchema = z.object({ socket: z.string(), pid: z.int() });
export const placeSchema = addressSchema.extend({ version: z.literal(1), pane: z.string().regex(/^%\d+$/) });

export type Address = z.output<typeof addressSchema>;

/** The pane that a leader sits in. */
export type Place = z.output<typeof placeSchema>;

export function placeOf(env: Readonly<Record<string, string | undefined>>): Place | undefined {
  const [, socket, pid] = /^(\/.*),(\d+),-?\d+$/s.exec(env.TMUX ?? "") ?? [];
  return placeSchema.safeParse({ version: 1, socket, pid: Number(pid), pane: env.TMUX_PANE }).data;
}
