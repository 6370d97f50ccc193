/**
 * The host: a small process that holds the ptys, so that sessions outlive the daemon.
 * Usage: main.js SOCKET FOLDER terminal|pipes. Piped programs get a host of their own, as they would
 * inherit every pty of this one. It loads all its code at once, since an upgrade may replace the files.
 */

import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { errnoOf } from "./child.js";
import { DaemonLink, type HostState } from "./daemon-link.js";

/** How long a new host waits for the daemon that started it. */
const FIRST_CONNECTION_MS = 10_000;

const [path = "", folder = "", stdio] = process.argv.slice(2);
const spawn =
  stdio === "pipes"
    ? (await import("./piped-child.js")).spawnOnPipes
    : (await import("./pty-child.js")).spawnInPty;
const host: HostState = { sessions: new Map(), spawn, folder };
const connections = new Set<Socket>();

function exitIfIdle(): void {
  if (connections.size > 0 || host.sessions.size > 0) return;
  server.close();
  process.exit(0);
}

const server = createServer((socket) => {
  connections.add(socket);
  new DaemonLink(socket, host);
  socket.on("close", () => {
    connections.delete(socket);
    exitIfIdle();
  });
});

/** A socket file that nobody listens on is a dead host's. One that answers means this host is not needed. */
async function listen(): Promise<void> {
  try {
    await once(server.listen(path), "listening");
  } catch (error) {
    if (errnoOf(error) !== "EADDRINUSE") throw error;
    const [probe] = await Promise.allSettled([once(connect(path), "connect")]);
    if (probe.status === "fulfilled") process.exit(0);
    if (errnoOf(probe.reason) !== "ECONNREFUSED" && errnoOf(probe.reason) !== "ENOENT") throw probe.reason;
    rmSync(path, { force: true });
    await once(server.listen(path), "listening");
  }
}

await listen();
setTimeout(exitIfIdle, FIRST_CONNECTION_MS);
// One session's fault must not end the others.
process.on("uncaughtException", (error) => console.error(new Date().toISOString(), error));
process.stderr.on("error", () => undefined);
