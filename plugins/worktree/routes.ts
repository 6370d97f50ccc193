import {
  AgentdError,
  type CallContext,
  Hono,
  messageOf,
  type RouteEnv,
  type SessionObserver,
  z,
} from "agentd/plugin";
import { changesOf } from "./changes.js";
import { idOf, isPresent } from "./records.js";
import { unsavedWorkOf } from "./unsaved.js";
import type { Worktrees } from "./worktrees.js";

export interface WorktreeInfo {
  id: string;
  path: string;
  branch: string;
  /** The ids of the live sessions in it. */
  sessions: string[];
  unsaved: string[];
}

const maxBytesSchema = z.coerce
  .number()
  .int()
  .min(1)
  .max(64 << 20)
  .default(8 << 20);

/** A switch, as the core's routes spell one. */
const forceSchema = z.stringbool({ truthy: ["", "1", "true"], falsy: ["0", "false"] }).default(false);

export function worktreeRoutes(worktrees: Worktrees, observer: SessionObserver) {
  /** Any token but an owner's may have a scope, so it sees only the worktrees of sessions that it can see. */
  async function visibleTo({ client, caller }: CallContext) {
    const sessions = await client.sessions.list();
    const all = worktrees.records.list();
    const seen =
      caller?.role === "owner"
        ? all
        : all.filter(({ path }) => sessions.some(({ details }) => details.worktree === path));
    return { seen, ids: new Set(sessions.map(({ id }) => id)) };
  }

  return new Hono<RouteEnv>()
    .get("/sessions/:id/diff", async (c) => {
      const { id, details, parent } = await c.env.client.sessions.get(c.req.param("id"));
      const path = details.worktree ?? (parent && observer.get(parent)?.details.worktree);
      if (!path)
        throw new AgentdError("not_found", `session ${id} has no worktree`, {
          hint: "Start one with --worktree BRANCH.",
        });
      const worktree = worktrees.records.get(String(path));
      if (!worktree || !isPresent(worktree))
        throw new AgentdError("not_found", `the worktree ${path} has been removed`);
      const maxBytes = maxBytesSchema.safeParse(c.req.query("max_bytes")).data;
      if (!maxBytes)
        throw new AgentdError("invalid_request", "max_bytes must be a number of bytes, up to 64 MiB");
      return c.json(await changesOf(worktree, maxBytes));
    })
    .get("/worktrees", async (c) => {
      const { seen, ids } = await visibleTo(c.env);
      const listed: WorktreeInfo[] = [];
      for (const worktree of seen) {
        const { path, branch } = worktree;
        const sessions = worktrees
          .liveIn(worktree)
          .map(({ id }) => id)
          .filter((id) => ids.has(id));
        const unsaved = worktree.unfinishedBy
          ? []
          : await unsavedWorkOf(worktree).catch((error: unknown) => [`unknown: ${messageOf(error)}`]);
        listed.push({ id: idOf(path), path, branch, sessions, unsaved });
      }
      return c.json({ worktrees: listed });
    })
    .delete("/worktrees/:id", async (c) => {
      const worktree = (await visibleTo(c.env)).seen.find(({ path }) => idOf(path) === c.req.param("id"));
      if (!worktree) throw new AgentdError("not_found", "no such worktree");
      const force = forceSchema.safeParse(c.req.query("force")).data;
      if (force === undefined) throw new AgentdError("invalid_request", "force must be 1, true, 0 or false");
      await worktrees.remove(worktree, force);
      return c.json({ removed: worktree.path });
    });
}
