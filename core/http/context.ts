import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import type { WebSocket } from "ws";
import { AgentdError } from "../api/errors.js";
import type { Caller } from "../api/roles.js";

/** Takes over a WebSocket once the handshake is done. */
export type Accept = (socket: WebSocket) => void;

export interface HttpEnv {
  /** `upgrade` is there when the request asks for a WebSocket. */
  Bindings: Partial<HttpBindings> & { upgrade?: (accept: Accept) => void };
  Variables: { caller: Caller | undefined; token: string | undefined };
}

export type HttpContext = Context<HttpEnv>;

/** Answers a request by making it a WebSocket. */
export function upgrade(c: HttpContext, accept: Accept): Response {
  if (!c.env.upgrade) {
    throw new AgentdError("invalid_request", `${c.req.path} is a WebSocket`, {
      hint: "Connect with a WebSocket client. A proxy in front must pass the Upgrade and Connection headers on.",
    });
  }
  c.env.upgrade(accept);
  return c.body(null, 204);
}
