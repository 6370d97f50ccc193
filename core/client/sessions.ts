import type { LogPage, LogQuery } from "../api/history.js";
import type { CreateSession, SessionInfo, SessionState } from "../api/session.js";
import type { Size } from "../api/size.js";
import type { Health, Input, ScreenText, Wait, WaitResult } from "../api/terminal.js";
import { Attachment, type AttachOptions } from "./attachment.js";
import type { Connection, RequestOptions } from "./connection.js";

/** Which sessions to list. Each given filter must hold. */
export interface SessionFilter {
  readonly state?: SessionState;
  /** Each is `key` or `key=value`. */
  readonly label?: readonly string[];
  readonly created_by?: string;
}

/** For requests that must not take effect twice. */
export interface OnceOptions {
  /** Left out, one is made, which covers this call's own retries. */
  readonly idempotencyKey?: string;
}

const pathOf = (id: string, action = ""): string => `/v1/sessions/${encodeURIComponent(id)}${action}`;

/** The session routes. Wherever an `id` is taken, a session's name works too. */
export class SessionsClient {
  /** @internal */
  constructor(private readonly connection: Connection) {}

  /** Starts a session. One that is slow to start comes back as `starting`. */
  create(request: CreateSession = {}, options?: OnceOptions): Promise<SessionInfo> {
    return this.#once("/v1/sessions", request, options);
  }

  async list(filter: SessionFilter = {}): Promise<SessionInfo[]> {
    return (await this.#call<{ sessions: SessionInfo[] }>("GET", "/v1/sessions", { query: { ...filter } }))
      .sessions;
  }

  get(id: string): Promise<SessionInfo> {
    return this.#call("GET", pathOf(id));
  }

  /** Ends a session, with its children, and keeps its record. */
  stop(id: string): Promise<SessionInfo> {
    return this.#call("POST", pathOf(id, "/stop"));
  }

  /** Ends a session, with its children, and forgets it. */
  delete(id: string): Promise<SessionInfo> {
    return this.connection.json("DELETE", pathOf(id));
  }

  input(id: string, input: Input, options?: OnceOptions): Promise<SessionInfo> {
    return this.#once(pathOf(id, "/input"), input, options);
  }

  resize(id: string, { cols, rows }: Size): Promise<SessionInfo> {
    return this.#call("POST", pathOf(id, "/resize"), { body: { cols, rows } });
  }

  signal(id: string, signal: string, options?: OnceOptions): Promise<SessionInfo> {
    return this.#once(pathOf(id, "/signal"), { signal }, options);
  }

  health(id: string): Promise<Health> {
    return this.#call("GET", pathOf(id, "/health"));
  }

  /** The screen as text, current with all output so far. `unwrap` joins lines that the terminal wrapped. */
  screen(id: string, query: { scrollback?: number; unwrap?: boolean } = {}): Promise<ScreenText> {
    return this.#call("GET", pathOf(id, "/screen"), { query });
  }

  /** Waits for a condition. A restart of the daemon does not lengthen the time allowed. */
  wait(id: string, wait: Wait, signal?: AbortSignal): Promise<WaitResult> {
    const began = Date.now();
    let attempts = 0;
    return this.connection.persist(() => {
      const left = Math.max(0, (wait.timeout_ms ?? 30_000) - (Date.now() - began));
      const body = attempts++ === 0 ? wait : { ...wait, timeout_ms: left };
      return this.connection.json("POST", pathOf(id, "/wait"), { body, signal });
    }, signal);
  }

  log(id: string, query: LogQuery = {}): Promise<LogPage> {
    return this.#call("GET", pathOf(id, "/log"), { query: { ...query } });
  }

  /** The recording as asciicast v2, in chunks. */
  recording(id: string): Promise<AsyncIterable<Uint8Array>> {
    return this.connection.persist(() => this.connection.open("GET", pathOf(id, "/recording")));
  }

  /** Joins the session's terminal as a viewer. */
  attach(id: string, options: AttachOptions): Promise<Attachment> {
    return Attachment.open(this.connection, pathOf(id, "/terminal"), options);
  }

  #call<T>(method: string, path: string, options?: RequestOptions): Promise<T> {
    return this.connection.persist(() => this.connection.json(method, path, options));
  }

  #once<T>(
    path: string,
    body: unknown,
    { idempotencyKey = crypto.randomUUID() }: OnceOptions = {},
  ): Promise<T> {
    return this.#call("POST", path, { body, headers: { "idempotency-key": idempotencyKey } });
  }
}
