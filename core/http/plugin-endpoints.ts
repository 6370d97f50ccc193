import { type Handler, Hono } from "hono";
import { z } from "zod";
import { actorOf, authorise } from "../access/principal.js";
import { AgentdError } from "../api/errors.js";
import type { Caller } from "../api/roles.js";
import type { Client } from "../client/index.js";
import { accessOf, isMiddleware, prefixOf } from "../plugin/describe.js";
import type { Access, CallContext, RouteEnv } from "../plugin/endpoints.js";
import type { LoadedPlugin } from "../plugin/loaded-plugin.js";
import type { Logger } from "../plugin/plugin.js";
import { readJsonBody } from "../plugin/requests.js";
import { type HttpContext, type HttpEnv, upgrade } from "./context.js";
import { errorResponse, notFound } from "./error-response.js";
import { serveStream } from "./stream-socket.js";

export interface EndpointServices {
  readonly log: Logger;
  /** A client of this daemon that presents the token. */
  clientFor(token: string | undefined): Client;
}

async function admit(c: HttpContext, access: Access): Promise<void> {
  if (access === "public") return;
  if (typeof access === "string") authorise(c.var.caller, access);
  else if ((await access.authenticate(c.req.raw.clone())) !== true) {
    throw new AgentdError("unauthorized", "the plugin did not accept this request's credentials");
  }
}

/** The core has read the body, and a plugin expects it in the request. */
function restoreBody({ req, var: { body } }: HttpContext): void {
  const { url, method, headers, signal } = req.raw;
  if (body) req.raw = new Request(url, { method, headers, signal, body });
}

/** Mounts a plugin's routes and streams under its prefix, behind the core's authentication. */
export function mountPlugin(
  app: Hono<HttpEnv>,
  plugin: LoadedPlugin,
  { log, clientFor }: EndpointServices,
): void {
  const { instance, name } = plugin;
  const prefix = prefixOf(name);
  // A client keeps connections of its own, so a caller gets the same one each time.
  const contexts = new WeakMap<Caller, CallContext>();
  function contextOf({ var: { caller, token } }: HttpContext): CallContext {
    if (!caller) return { caller, client: clientFor(token) };
    const context = contexts.get(caller) ?? {
      caller: Object.freeze(actorOf(caller)),
      client: caller.role === "agent" ? clientFor(token).asAgent() : clientFor(token),
    };
    contexts.set(caller, context);
    return { ...context };
  }

  app.use(`${prefix}/*`, async (c, next) => {
    if (plugin.failure !== undefined) {
      authorise(c.var.caller, "viewer");
      throw new AgentdError("backend_unavailable", `plugin "${name}" has failed: ${plugin.failure}`);
    }
    restoreBody(c);
    await next();
  });
  if (!instance) return;

  for (const [path, stream] of Object.entries(instance.streams ?? {})) {
    app.get(prefix + path, async (c, next) => {
      // A route may have the same path, for requests that are not upgrades.
      if (!c.env.upgrade && instance.routes?.routes.some((route) => route.path === path)) return next();
      await admit(c, accessOf(instance, "GET", path));
      const request = { ...contextOf(c), params: c.req.param(), query: c.req.query() };
      return upgrade(c, (socket) => serveStream(socket, stream, request, log));
    });
  }

  // The handlers go into an app of ours, so errors keep the API's shape whichever copy of Hono made them.
  const declared = instance.routes?.routes ?? [];
  const routes = new Hono<RouteEnv>({
    getPath: (request) => app.getPath(request).slice(prefix.length) || "/",
  });
  routes.onError((error) => errorResponse(error, log)).notFound(notFound);
  routes.use((c, next) => {
    // Hono's own would make a caller's malformed JSON the plugin's failure.
    c.req.json = <T>() => readJsonBody(c.req, z.custom<T>());
    return next();
  });
  for (const { method, path, handler } of declared) routes.on(method, path, handler as Handler<RouteEnv>);

  async function dispatch(c: HttpContext): Promise<Response> {
    try {
      return await routes.fetch(c.req.raw, contextOf(c));
    } catch (thrown) {
      // Hono passes on whatever is thrown that is not an Error.
      return errorResponse(thrown, log);
    }
  }
  // Hono runs the first handler that matches, so that one's rule decides. Middleware alone falls under `*`.
  for (const { method, path } of declared.filter((route) => !isMiddleware(route))) {
    app.on(method, path === "/" ? [prefix, `${prefix}/`] : [prefix + path], async (c) => {
      await admit(c, accessOf(instance, method, path));
      return dispatch(c);
    });
  }
  app.all(`${prefix}/*`, async (c) => {
    await admit(c, accessOf(instance, c.req.method, "*"));
    return dispatch(c);
  });
}
