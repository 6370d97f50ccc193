import type { Agent as HttpAgent } from "node:http";
import type { RequestOptions } from "node:https";
import { credentialsOf, type Endpoint, type Transport, urlOf } from "./transport.js";

const HANDSHAKE_MS = 10_000;
const IDLE_MS = 5000;

interface Line {
  readonly request: typeof import("node:http").request;
  readonly agent: HttpAgent;
}

/** Each client keeps its own connections, so that a new one never gets those of a daemon that has stopped. */
const lines = new WeakMap<Endpoint, Line>();

function lineTo(endpoint: Endpoint): Line {
  // From Node.js 22 on, importing either would also load all of `fetch`.
  const { request, Agent } = process.getBuiltinModule(
    endpoint.url.startsWith("https:") ? "node:https" : "node:http",
  );
  const line = lines.get(endpoint) ?? { request, agent: new Agent({ keepAlive: true, timeout: IDLE_MS }) };
  lines.set(endpoint, line);
  return line;
}

function trust({ certificate }: Endpoint): RequestOptions {
  if (!certificate) return {};
  return { ca: certificate, allowPartialTrustChain: true, checkServerIdentity: () => undefined };
}

/** Built on `node:http`, as `fetch` is slow to load, gives up on long waits, and takes no certificate. */
export const transport: Transport = {
  async request(endpoint, { method, path, headers, body, signal }) {
    const { request, agent } = lineTo(endpoint);
    const options = {
      agent,
      method,
      signal,
      headers: { ...credentialsOf(endpoint), ...headers },
      ...trust(endpoint),
    };
    return new Promise((resolve, reject) => {
      request(urlOf(endpoint, path), options, (response) => {
        resolve({ status: response.statusCode ?? 0, body: response });
      })
        .on("error", reject)
        .end(body);
    });
  },

  async connect(endpoint, path, listener) {
    const { WebSocket } = await import("ws");
    const options: RequestOptions = { headers: credentialsOf(endpoint), ...trust(endpoint) };
    const socket = new WebSocket(urlOf(endpoint, path), {
      ...options,
      handshakeTimeout: HANDSHAKE_MS,
      perMessageDeflate: false,
      maxPayload: 0,
      // The listener's owner gets the socket before the first message.
      allowSynchronousEvents: false,
    });
    return new Promise((resolve, reject) => {
      socket.on("error", reject);
      socket.on("unexpected-response", (_request, response) => {
        resolve({ status: response.statusCode ?? 0, body: response });
      });
      socket.on("open", () => {
        socket.on("message", (data: Buffer, binary) => listener.message(binary ? data : data.toString()));
        socket.on("close", (code, reason) => listener.closed(code, reason.toString()));
        resolve({
          send: (data) => new Promise((sent) => socket.send(data, () => sent())),
          close: () => socket.close(1000),
        });
      });
    });
  },
};
