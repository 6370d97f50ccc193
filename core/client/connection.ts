import { transport } from "#transport";
import { AgentdError, type ErrorBody, errnoOf, isAgentdError, messageOf } from "../api/errors.js";
import type { ClientOptions, OnceOptions, RequestOptions } from "./options.js";
import type { Endpoint, HttpResponse, Socket, SocketListener } from "./transport.js";

const GATEWAY_STATUSES = new Set([502, 503, 504]);

/** `randomUUID` is missing from a page that is not served over https or from loopback. */
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

export function pathWith(path: string, query: RequestOptions["query"] = {}): string {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    for (const item of [value ?? []].flat()) search.append(key, String(item));
  }
  return search.size > 0 ? `${path}?${search}` : path;
}

/** Whether the error says that the daemon is away, rather than that it refused. */
export function isOutage(error: unknown): boolean {
  return isAgentdError(error) && (error.code === "daemon_unreachable" || error.code === "shutting_down");
}

/** Requests and sockets to one daemon, with the retries that carry them over a restart. */
export class Connection {
  #endpoint: Endpoint;
  readonly #daemon: { hasAnswered: boolean };

  constructor(
    private readonly options: ClientOptions,
    daemon = { hasAnswered: false },
  ) {
    this.#endpoint = options;
    this.#daemon = daemon;
  }

  /** A connection to the same daemon, in the agent role. */
  asAgent(): Connection {
    return new Connection({ ...this.options, ...this.#endpoint, role: "agent" }, this.#daemon);
  }

  /** One attempt. A response that is not a success is thrown as an `AgentdError`. */
  async open(method: string, path: string, options: RequestOptions = {}): Promise<AsyncIterable<Uint8Array>> {
    const { query, body, headers, signal } = options;
    const request = {
      method,
      path: pathWith(path, query),
      headers: { ...(body === undefined ? {} : { "content-type": "application/json" }), ...headers },
      body: JSON.stringify(body),
      signal,
    };
    const response = await this.#reach(transport.request(this.#endpoint, request), signal);
    if (response.status >= 300) throw await this.#refusal(response);
    return this.#watched(response.body, signal);
  }

  /** One attempt, read to its end as JSON. */
  async json<T>(method: string, path: string, options?: RequestOptions): Promise<T> {
    const text = await textOf(await this.open(method, path, options));
    try {
      return JSON.parse(text || "null");
    } catch (cause) {
      throw this.#stranger("its answer is not JSON", cause);
    }
  }

  /** A request that is safe to repeat, and so is carried over a restart. */
  call<T>(method: string, path: string, options?: RequestOptions): Promise<T> {
    return this.persist(() => this.json(method, path, options), options?.signal);
  }

  /** A POST that its Idempotency-Key makes safe to repeat. */
  once<T>(path: string, body: unknown, { idempotencyKey = newKey(), signal }: OnceOptions = {}): Promise<T> {
    return this.call("POST", path, { body, signal, headers: { "idempotency-key": idempotencyKey } });
  }

  /** One attempt at a WebSocket. */
  async socket(path: string, listener: SocketListener): Promise<Socket> {
    const result = await this.#reach(transport.connect(this.#endpoint, path, listener));
    if ("status" in result) throw await this.#refusal(result);
    return result;
  }

  /** Repeats `attempt`, which must be safe to repeat, while the daemon is away. */
  async persist<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    let giveUpAt: number | undefined;
    for (let pause = 25; ; pause = Math.min(pause * 2, 400)) {
      try {
        return await attempt();
      } catch (error) {
        giveUpAt ??= Date.now() + (this.options.reconnectMs ?? 30_000);
        if (!isOutage(error) || !this.#daemon.hasAnswered || Date.now() >= giveUpAt) throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
      signal?.throwIfAborted();
      const found = this.options.relocate?.();
      if (found) this.#endpoint = { ...found, role: this.options.role };
    }
  }

  async #reach<T>(exchange: Promise<T>, signal?: AbortSignal): Promise<T> {
    try {
      const result = await exchange;
      this.#daemon.hasAnswered = true;
      return result;
    } catch (cause) {
      throw this.#unreachable(cause, signal);
    }
  }

  async *#watched(body: AsyncIterable<Uint8Array>, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
    try {
      yield* body;
    } catch (cause) {
      throw this.#unreachable(cause, signal);
    }
  }

  #unreachable(cause: unknown, signal?: AbortSignal): unknown {
    if (signal?.aborted) return signal.reason;
    // A connection that was cut had reached a daemon, which may well come back.
    if (errnoOf(cause) === "ECONNRESET") this.#daemon.hasAnswered = true;
    const why = messageOf(cause) || errnoOf(cause);
    return new AgentdError(
      "daemon_unreachable",
      `cannot reach the daemon at ${this.#endpoint.url} (${why})`,
      {
        hint: "Check that it is running. `agentd restart` starts one on this machine.",
        cause,
      },
    );
  }

  async #refusal({ status, body }: HttpResponse): Promise<unknown> {
    const text = await textOf(this.#watched(body));
    try {
      const { code, message, hint }: ErrorBody = JSON.parse(text).error;
      return new AgentdError(code, message, { hint, status });
    } catch (cause) {
      if (GATEWAY_STATUSES.has(status)) return this.#unreachable(new Error(`a proxy answered ${status}`));
      return this.#stranger(`it answered ${status}`, cause);
    }
  }

  #stranger(why: string, cause: unknown): AgentdError {
    return new AgentdError("internal", `${this.#endpoint.url} does not look like agentd: ${why}`, {
      hint: "Check the URL, with its path prefix if it has one.",
      cause,
    });
  }
}

async function textOf(body: AsyncIterable<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  for await (const chunk of body) text += decoder.decode(chunk, { stream: true });
  return text;
}
