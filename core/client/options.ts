import type { Endpoint } from "./transport.js";

/** How a client finds its daemon. */
export interface ClientOptions extends Endpoint {
  /** How long to keep trying when a daemon that did answer goes away. 30 s by default; 0 turns it off. */
  readonly reconnectMs?: number;
  /** Finds the daemon again before each retry, for one that may come back on another port. */
  readonly relocate?: () => Endpoint | undefined;
}

/** The optional parts of a request. */
export interface RequestOptions {
  readonly query?: Record<string, string | number | boolean | readonly string[] | undefined>;
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
  readonly signal?: AbortSignal;
}

/** For requests that must not take effect twice. */
export interface OnceOptions {
  /** Left out, one is made, which covers this call's own retries. */
  readonly idempotencyKey?: string;
  readonly signal?: AbortSignal;
}

/** For reading something that may yet change. */
export interface PollOptions {
  /** How long to wait for the change. Left out, the answer comes at once. */
  readonly wait_ms?: number;
  readonly signal?: AbortSignal;
}

/** Which of a session's latest commands or messages to list. */
export interface LatestQuery {
  /** 200 by default. */
  readonly limit?: number;
  /** Only those that have not ended. */
  readonly open?: boolean;
}
