import { inject, injectable } from "tsyringe";
import { z } from "zod";
import { reachesAll } from "../../access/principal.js";
import {
  backendCapabilitiesSchema,
  type DaemonInfo,
  daemonSchema,
  type PluginInfo,
  pluginSchema,
  type StopResult,
  stopDaemonSchema,
  stopResultSchema,
} from "../../api/daemon.js";
import { describePlugins } from "../../plugin/describe.js";
import type { LoadedPlugin } from "../../plugin/loaded-plugin.js";
import { Backends } from "../../sessions/backends.js";
import { Sessions } from "../../sessions/sessions.js";
import { Database } from "../../store/database.js";
import { Events } from "../../store/events.js";
import { Terminals } from "../../terminal/terminals.js";
import { metricsText } from "../metrics.js";
import { type Route, route } from "../route.js";

/** The daemon as a whole, which the runtime provides. */
export interface Daemon {
  info(): DaemonInfo;
  /** Ends the sessions that are to end, and then stops without being waited for. */
  stop(request: z.output<typeof stopDaemonSchema>): Promise<StopResult>;
}

/** All that a share link is told of a plugin: the routes and streams that it may call. */
function forGuests({ name, state, ...all }: PluginInfo): PluginInfo[] {
  const isOpen = ({ access }: { access: string }): boolean => access === "viewer" || access === "public";
  const [routes, streams] = [all.routes.filter(isOpen), all.streams.filter(isOpen)];
  return routes.length + streams.length > 0 ? [{ name, state, routes, streams }] : [];
}

/** The daemon itself, and what it has loaded. */
@injectable()
export class DaemonRoutes {
  readonly routes: Route[];

  constructor(
    @inject("daemon") daemon: Daemon,
    @inject("plugins") plugins: readonly LoadedPlugin[],
    @inject(Backends) backends: Backends,
    @inject(Sessions) sessions: Sessions,
    @inject(Terminals) terminals: Terminals,
    @inject(Events) events: Events,
    @inject(Database) db: Database,
  ) {
    this.routes = [
      route({
        method: "GET",
        path: "/v1/capabilities",
        summary: "Show what a backend can do",
        role: "viewer",
        query: z.strictObject({ backend: z.string().optional().describe("Left out, the default backend.") }),
        gives: backendCapabilitiesSchema,
        async handle({ query }) {
          const { name, capabilities } = await backends.choose(query.backend);
          return { backend: name, capabilities };
        },
      }),
      route({
        method: "GET",
        path: "/v1/plugins",
        summary: "List the plugins, with their state, routes and streams",
        role: "viewer",
        gives: z.object({ plugins: z.array(pluginSchema) }),
        async handle({ caller }) {
          const described = await describePlugins(plugins);
          return { plugins: caller.isGuest ? described.flatMap(forGuests) : described };
        },
      }),
      route({
        method: "GET",
        path: "/v1/daemon",
        summary: "Show the daemon's version, config file and default backend",
        role: "viewer",
        gives: daemonSchema,
        handle: () => daemon.info(),
      }),
      route({
        method: "POST",
        path: "/v1/daemon/stop",
        summary: "Stop the daemon; persistent sessions keep running",
        role: "owner",
        body: stopDaemonSchema,
        gives: stopResultSchema,
        handle: ({ body }) => daemon.stop(body),
      }),
      route({
        method: "GET",
        path: "/metrics",
        summary: "Show metrics in Prometheus's text format",
        role: "viewer",
        gives: "text/plain",
        async handle({ c, caller }) {
          const text = metricsText({
            plugins: await describePlugins(plugins),
            sessions: sessions.list({}, caller),
            totals: reachesAll(caller)
              ? { outputBytes: terminals.outputBytes, events: events.lastId }
              : undefined,
            storeIsFailing: db.warning !== undefined,
          });
          return c.text(text, 200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" });
        },
      }),
    ];
  }
}
