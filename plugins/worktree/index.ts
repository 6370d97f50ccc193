import { definePlugin } from "agentd/plugin";
import { optionsSchema } from "./options.js";
import { worktreeRoutes } from "./routes.js";
import { worktreeStep } from "./step.js";
import { Worktrees } from "./worktrees.js";

/** Gives each branch a Git worktree of its own, and shows and cleans up what sessions did there. */
export default definePlugin({
  name: "worktree",
  apiVersion: 1,
  options: optionsSchema,
  setup(context) {
    const worktrees = new Worktrees(context);
    const recovered = worktrees.recover();
    context.onClose(() => recovered);
    return {
      prepare: worktreeStep(worktrees),
      routes: worktreeRoutes(worktrees, context.sessions),
      access: { "GET /sessions/:id/diff": "viewer", "GET /worktrees": "viewer" },
    };
  },
});
