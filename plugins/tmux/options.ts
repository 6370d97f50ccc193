import { z } from "agentd/plugin";

export const optionsSchema = z.strictObject({
  /** The tmux program: a name on the daemon's PATH, or a path. */
  binary: z.string().min(1).default("tmux"),
  /** Lines of history that tmux keeps for each pane. It is what a restarted daemon can recover. */
  historyLimit: z.int().min(0).max(1_000_000).default(5000),
});

export type Options = z.output<typeof optionsSchema>;
