/** attach and exec over the channel protocol: each binary message starts with the number of its stream. */

import { spawn } from "node:child_process";
import type { WebSocket } from "ws";
import type { Container } from "./container.js";

const [STDIN, STDOUT, STDERR, STATUS, RESIZE] = [0, 1, 2, 3, 4];
const HIGH_WATER = 256 * 1024;

const frame = (stream: number, bytes: Uint8Array | string) =>
  Buffer.concat([Buffer.of(stream), Buffer.from(bytes)]);

/** Ends a stream that never reached its container. */
export function fail(socket: WebSocket, message: string) {
  socket.send(frame(STATUS, JSON.stringify({ metadata: {}, status: "Failure", message })));
  socket.close();
}

/** The server's first message, which says nothing of the node. */
export function greet(socket: WebSocket) {
  socket.send(frame(STDOUT, ""));
}

export function finish(socket: WebSocket, code: number) {
  const message = `command terminated with non-zero exit code: ${code}`;
  const details = { causes: [{ reason: "ExitCode", message: String(code) }] };
  const status =
    code === 0 ? { status: "Success" } : { status: "Failure", reason: "NonZeroExitCode", message, details };
  socket.send(frame(STATUS, JSON.stringify({ metadata: {}, ...status })));
  socket.close();
}

export function attach(socket: WebSocket, container: Container, query: URLSearchParams) {
  relay(socket, container, query);
  // An attach succeeds whatever the container's exit code was.
  void container.exited.then(() => finish(socket, 0));
}

/** A client that leaves ends nothing. */
function relay(socket: WebSocket, container: Container, query: URLSearchParams) {
  const { child } = container;
  const readOn = () => container.isRunning && child.setReading(socket.bufferedAmount < HIGH_WATER);
  const send = (bytes: Buffer) => {
    socket.send(frame(STDOUT, bytes), readOn);
    readOn();
  };
  container.attached.add(send);
  socket.on("close", () => {
    container.attached.delete(send);
    if (container.isRunning) child.setReading(true);
  });
  socket.on("message", (message: Buffer) => {
    if (message[0] === STDIN && message.length > 1 && query.get("stdin") === "true")
      child.write(message.subarray(1), () => undefined);
    if (message[0] === RESIZE && query.get("tty") === "true") {
      const { Width, Height } = JSON.parse(message.subarray(1).toString());
      child.resize(Width, Height);
    }
  });
}

export function exec(socket: WebSocket, container: Container, query: URLSearchParams) {
  if (query.get("tty") === "true") {
    const terminal = container.openTerminal(query.getAll("command"));
    relay(socket, terminal, query);
    return void terminal.exited.then((code) => finish(socket, code));
  }
  const { cwd, env } = container;
  const [program, ...args] = query.getAll("command");
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  child.stdout.on("data", (bytes) => socket.send(frame(STDOUT, bytes)));
  child.stderr.on("data", (bytes) => socket.send(frame(STDERR, bytes)));
  child.on("close", (code) => finish(socket, code ?? 137));
}
