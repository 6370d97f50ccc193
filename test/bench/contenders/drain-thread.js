/** Reads a WebSocket as fast as it can, and counts the bytes. It is JavaScript, as a worker has no loader. */

import { workerData } from "node:worker_threads";
import { WebSocket } from "ws";

const { url, protocol, headers, greeting, received } = workerData;
const socket = new WebSocket(url, protocol, { headers, perMessageDeflate: false });
socket.on("open", () => greeting && socket.send(greeting));
socket.on("message", (message) => Atomics.add(received, 0, BigInt(message.length)));
socket.on("close", (code) => {
  throw new Error(`the flood's socket closed with ${code}`);
});
