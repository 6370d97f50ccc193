import type { BackendCapabilities, DaemonInfo, PluginInfo, StopResult } from "../api/daemon.js";
import type { DaemonEvent } from "../api/history.js";
import { type ClientOptions, Connection, type RequestOptions } from "./connection.js";
import { type EventOptions, followEvents } from "./events.js";
import { SessionsClient } from "./sessions.js";
import type { Socket, SocketListener } from "./transport.js";

/** A typed client for one daemon. A refusal is thrown as an `AgentdError`. */
export class Client {
  readonly #connection: Connection;
  readonly sessions: SessionsClient;

  constructor(options: ClientOptions) {
    this.#connection = new Connection(options);
    this.sessions = new SessionsClient(this.#connection);
  }

  /** What a backend can do. Left out, the default backend. */
  capabilities(backend?: string): Promise<BackendCapabilities> {
    return this.request("GET", "/v1/capabilities", { query: { backend } });
  }

  async plugins(): Promise<PluginInfo[]> {
    return (await this.request<{ plugins: PluginInfo[] }>("GET", "/v1/plugins")).plugins;
  }

  daemon(): Promise<DaemonInfo> {
    return this.request("GET", "/v1/daemon");
  }

  /** Stops the daemon. Persistent sessions keep running, unless `all` is set. */
  stopDaemon(body: { all?: boolean; restart?: boolean } = {}): Promise<StopResult> {
    return this.request("POST", "/v1/daemon/stop", { body });
  }

  /** Follows the daemon's events, with no gap across reconnections. */
  events(options: EventOptions = {}): AsyncGenerator<DaemonEvent> {
    return followEvents(this.#connection, options);
  }

  /** Calls any JSON route, such as a plugin's. Only a GET is retried. */
  request<T = unknown>(method: string, path: string, options?: RequestOptions): Promise<T> {
    const attempt = (): Promise<T> => this.#connection.json(method, path, options);
    return method === "GET" ? this.#connection.persist(attempt, options?.signal) : attempt();
  }

  /** Opens any WebSocket, such as a plugin's stream. */
  stream(path: string, listener: SocketListener): Promise<Socket> {
    return this.#connection.socket(path, listener);
  }
}

/** Makes a client. Nothing is sent until the first call. */
export function createClient(options: ClientOptions): Client {
  return new Client(options);
}
