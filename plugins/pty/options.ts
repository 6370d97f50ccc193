import { byteCount, z } from "agentd/plugin";

export const optionsSchema = z.strictObject({
  /** How much of each session's output the host keeps on disk while the daemon is away. */
  spillSize: byteCount.prefault("64m"),
});

export type Options = z.output<typeof optionsSchema>;
