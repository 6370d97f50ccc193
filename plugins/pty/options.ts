import { z } from "agentd/plugin";

export const optionsSchema = z.strictObject({
  /** How much of each session's output the host keeps on disk while the daemon is away. */
  spillMegabytes: z.number().min(0).max(65_536).default(64),
});

export type Options = z.output<typeof optionsSchema>;
