/**
 * A backend that gives each session a home folder of its own, copied from a template. An agent then neither
 * picks up your dotfiles and logins by accident, nor changes them. It builds on `pty` for the terminal.
 */

import { watch } from "node:fs";
import { cp, mkdir, readdir, readlink, rm, symlink } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type CallContext,
  definePlugin,
  type Found,
  Hono,
  type Launch,
  type RouteEnv,
  type Sink,
  z,
} from "agentd/plugin";

const capabilities = {
  terminal_streaming: true,
  interactive: true,
  health_check: true,
  persistence: true,
  exit_status: true,
} as const;

export default definePlugin({
  name: "clean-home",
  apiVersion: 1,
  options: z.strictObject({
    template: z.string().refine(isAbsolute, "expected an absolute path").optional(),
  }),
  capabilities,

  setup({ options, stateDir, sessions, backend }) {
    const pty = backend("pty", capabilities);
    const homeOf = (id: string): string => join(stateDir, id);
    const remove = (id: string): Promise<void> => rm(homeOf(id), { recursive: true, force: true });

    async function makeHome({ id, abort }: Launch, sink: Sink): Promise<string> {
      await mkdir(homeOf(id), { mode: 0o700 });
      if (options.template) {
        sink.progress(`copying ${options.template}`);
        const filter = (): boolean => !abort.aborted;
        await cp(options.template, homeOf(id), { recursive: true, verbatimSymlinks: true, filter });
      }
      return homeOf(id);
    }

    /** A companion has a link to its parent's home. The handle is pty's, so it is compared and never read. */
    async function shareHome({ id, parent }: Launch): Promise<string> {
      const owner = (await pty.list?.())?.find(({ handle }) => isDeepStrictEqual(handle, parent));
      if (!owner) throw new Error("its parent is no longer running");
      await symlink(owner.id, homeOf(id));
      return homeOf(owner.id);
    }

    /** Removes the homes that no session or process needs. Gives those of pty's processes that have one here. */
    async function tidy(deleted?: string): Promise<Found[]> {
      const entries = await readdir(stateDir, { withFileTypes: true });
      const running = (await pty.list?.()) ?? [];
      const used = entries.filter(
        ({ name }) => name !== deleted && (sessions.get(name) || running.some(({ id }) => id === name)),
      );
      const links = used.filter((entry) => entry.isSymbolicLink());
      const shared = await Promise.all(links.map(({ name }) => readlink(homeOf(name))));
      const unused = entries.filter((entry) => !used.includes(entry) && !shared.includes(entry.name));
      await Promise.all(unused.map(({ name }) => remove(name)));
      return running.filter(({ id }) => used.some(({ name }) => name === id));
    }

    // A home outlives its programs, so that a person can look at it, and goes with the last of their records.
    sessions.subscribe(({ type, session }) => type === "session.deleted" && session && tidy(session.id));

    /** The caller's own client decides whether it may see the session. */
    async function homeFor({ client }: CallContext, idOrName = ""): Promise<string> {
      return homeOf((await client.sessions.get(idOrName)).id);
    }

    return {
      backend: {
        local: true,
        opensCompanions: true,
        probe: async () => (await pty.probe?.()) ?? { available: true },

        async start(launch, sink) {
          try {
            const home = await (launch.parent === undefined ? makeHome(launch, sink) : shareHome(launch));
            launch.abort.throwIfAborted();
            // These would lead programs back to the real home.
            const kept = Object.entries(launch.env).filter(
              ([name]) => !/^(XDG_\w+_HOME|ZDOTDIR)$/.test(name),
            );
            return await pty.start({ ...launch, env: { ...Object.fromEntries(kept), HOME: home } }, sink);
          } catch (error) {
            await remove(launch.id);
            throw error;
          }
        },

        recover: (handle, sink, offset) => pty.recover(handle, sink, offset),

        list: () => tidy(),
      },

      routes: new Hono<RouteEnv>().get("/sessions/:id/files", async (c) => {
        const files = await readdir(await homeFor(c.env, c.req.param("id")), { recursive: true });
        return c.json({ files: files.sort() });
      }),

      streams: {
        "/sessions/:id/changes": async (socket, request) => {
          const home = await homeFor(request, request.params.id);
          watch(home, { recursive: true, signal: socket.signal }, (_event, file) =>
            socket.send(JSON.stringify({ type: "changed", file })),
          ).on("error", () => socket.close());
          socket.send(JSON.stringify({ type: "watching" }));
        },
      },

      access: { "*": "viewer" },
    };
  },
});
