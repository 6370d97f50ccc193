import type { Caller, Role } from "../api/roles.js";
import type { Client } from "../client/index.js";

/** Who may use a route or stream: a least role, anyone, or whoever passes the plugin's own check. */
export type Access = Role | "public" | { authenticate(request: Request): boolean | Promise<boolean> };

/** Who is calling a plugin's route or stream. */
export interface CallContext {
  /** Undefined where no token was needed and none was given. */
  readonly caller: Caller | undefined;
  /** A client with the caller's rights and no more. */
  readonly client: Client;
}

/** The environment of a plugin's Hono app: `new Hono<RouteEnv>()` gives `c.env.caller` and `c.env.client`. */
export interface RouteEnv {
  Bindings: CallContext;
}

/** A Hono app. Only its routes are read, so any copy of Hono 4 will do. */
export interface Routes {
  readonly routes: readonly { method: string; path: string; handler: (...args: never[]) => unknown }[];
}

/** One WebSocket of a plugin's stream. The core owns its framing, queue and limits. */
export interface StreamSocket {
  /** Text or binary. A reader that falls too far behind is closed. */
  send(data: string | Uint8Array): void;
  close(code?: number, reason?: string): void;
  on(event: "message", listener: (data: string | Uint8Array) => unknown): void;
  on(event: "close", listener: () => unknown): void;
  /** Aborted when the socket closes. */
  readonly signal: AbortSignal;
}

/** The request that opened a stream. */
export interface StreamRequest extends CallContext {
  readonly params: Readonly<Record<string, string>>;
  readonly query: Readonly<Record<string, string>>;
}

/** Serves one WebSocket. What it throws reaches the reader as an error frame, and closes the socket. */
export type Stream = (socket: StreamSocket, request: StreamRequest) => void | Promise<void>;
