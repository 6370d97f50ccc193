/**
 * A stand-in for the Docker engine, after its API specification and moby's source. It runs real processes in
 * real ptys, unconfined: it records limits, users, networks and mounts, and enforces none of them.
 */

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { makeFolder, removeFolder } from "../scratch.js";
import { containerRoutes } from "./container-routes.js";
import { execRoutes } from "./exec-routes.js";
import { imageRoutes } from "./image-routes.js";
import { ApiError, type Routes } from "./protocol.js";
import { EngineState } from "./state.js";

const API = { oldest: 40, newest: 51 };
const UPGRADED = "HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n";
const RAW = "HTTP/1.1 200 OK\r\nContent-Type: application/vnd.docker.raw-stream\r\n\r\n";

const NODE_READS_UPGRADE_BODIES = Number.parseInt(process.versions.node, 10) >= 26;

/** Reads an upgrade's body, and leaves on the connection what follows it, a chunked body included. */
async function upgradeBody(request: IncomingMessage, socket: Duplex, head: Buffer) {
  if (NODE_READS_UPGRADE_BODIES) {
    socket.unshift(head);
    return text(request);
  }
  const length = Number(request.headers["content-length"] ?? 0);
  let bytes = head;
  while (bytes.length < length) bytes = Buffer.concat([bytes, ...(await once(socket, "data"))]);
  socket.unshift(bytes.subarray(length));
  return bytes.subarray(0, length).toString();
}

async function serve(
  routes: Routes,
  request: IncomingMessage,
  socket: Duplex,
  body: string,
  response?: ServerResponse,
) {
  const { url, method } = request;
  const { pathname, searchParams: query } = new URL(url, "http://engine");
  const [, minor = API.newest, path] = /^(?:\/v1\.(\d+))?(.*)/.exec(pathname);
  function hijack() {
    socket.write(response ? RAW : UPGRADED);
    return socket;
  }
  function answer(status: number, value?: unknown) {
    const json = value === undefined ? "" : JSON.stringify(value);
    if (response) response.writeHead(status, { "content-type": "application/json" }).end(json);
    else socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n\r\n${json}`);
  }
  try {
    if (Number(minor) < API.oldest || Number(minor) > API.newest)
      throw new ApiError(400, `client version 1.${minor} is not supported`);
    if (body && request.headers["content-type"] !== "application/json")
      throw new ApiError(400, "unsupported Content-Type header: must be 'application/json'");
    for (const [pattern, handler] of Object.entries(routes)) {
      const [found, name] = new RegExp(`^${pattern}$`).exec(`${method} ${path}`) ?? [];
      if (!found) continue;
      const given = await handler({ name, url, query, body: body && JSON.parse(body), response, hijack });
      return given && answer(...given);
    }
    throw new ApiError(404, "page not found");
  } catch (error) {
    answer(error instanceof ApiError ? error.status : 500, { message: error.message });
  }
}

/** Starts one on a socket of its own. `options` are the docker plugin's. Call `close` when done. */
export async function startStandIn() {
  const state = new EngineState(makeFolder());
  const socketPath = join(state.root, "docker.sock");
  const version = { Version: "28.5.0", ApiVersion: `1.${API.newest}`, MinAPIVersion: `1.${API.oldest}` };
  const routes: Routes = {
    "GET /version": () => [200, { ...version, Components: [{ Name: "Engine" }] }],
    "GET /info": () => [200, state.info],
    ...containerRoutes(state),
    ...execRoutes(state),
    ...imageRoutes(state),
  };
  const sockets = new Set<Socket>();
  const server = createServer();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => socket.destroy());
  });
  function take(request: IncomingMessage, socket: Duplex, body: Promise<string>, response?: ServerResponse) {
    state.requests.push(`${request.method} ${request.url}`);
    body
      .then((read) => serve(state.isUnrouted ? {} : routes, request, socket, read, response))
      .catch(() => request.socket.destroy());
  }
  server.on("request", (request, response) => take(request, request.socket, text(request), response));
  server.on("upgrade", (request, socket, head) => take(request, socket, upgradeBody(request, socket, head)));

  const standIn = {
    options: { host: `unix://${socketPath}` },
    state,
    /** Drops every connection, and goes on listening. */
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    /** Goes away, and leaves its containers running, as an engine with live restore does. */
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      standIn.cut();
      await closed;
    },
    async start() {
      await once(server.listen(socketPath), "listening");
    },
    /** Stops for good, and ends its containers. */
    async close() {
      await standIn.stop();
      await Promise.all([...state.containers].map((container) => container.kill()));
      removeFolder(state.root);
    },
  };
  await standIn.start();
  return standIn;
}

export type StandIn = Awaited<ReturnType<typeof startStandIn>>;
