import { z } from "agentd/plugin";

export const optionsSchema = z.strictObject({
  /** The it2 program: a name on the daemon's PATH, or a path. */
  binary: z.string().min(1).default("it2"),
  /** The instance of the pty plugin that runs the programs. */
  base: z.string().min(1).default("pty"),
});
