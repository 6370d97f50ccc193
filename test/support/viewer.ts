import { once } from "node:events";
import type { ServerFrame } from "agentd/client";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { plainTerminal, textOf, written } from "./screen.js";

interface Reachable {
  url: string;
  token: string;
}

/** A bare WebSocket that keeps all it is sent, as a short script would. */
export async function openSocket({ url, token }: Reachable, path: string) {
  const socket = new WebSocket(url + path, { headers: { authorization: `Bearer ${token}` } });
  const messages: (ServerFrame | Buffer)[] = [];
  socket.on("message", (data: Buffer, isBinary) => messages.push(isBinary ? data : JSON.parse(String(data))));
  const closed = new Promise<number>((resolve) => socket.on("close", resolve));
  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  const frames = () => messages.filter((message): message is ServerFrame => !Buffer.isBuffer(message));
  return { socket, messages, closed, frames };
}

/** The status and error with which an upgrade is refused. */
export async function refusedSocket(url: string, headers: Record<string, string>) {
  const [, response] = await once(new WebSocket(url, { headers }), "unexpected-response");
  return {
    status: response.statusCode,
    body: JSON.parse(Buffer.concat(await response.toArray()).toString()),
  };
}

export async function join(daemon: Reachable, id: string, query = "") {
  const opened = await openSocket(daemon, `/v1/sessions/${id}/terminal${query}`);
  const { socket, messages } = opened;
  await expect.poll(() => messages.length).toBeGreaterThanOrEqual(2);
  return {
    ...opened,
    type: (input: string | Uint8Array) => socket.send(Buffer.from(input)),
    send: (frame: object) => socket.send(JSON.stringify(frame)),
    /** The bytes after the first snapshot. */
    live: () => Buffer.concat(messages.slice(2).filter((message) => Buffer.isBuffer(message))),
    /** What a terminal shows that has followed every message. */
    async drawn(options?: { history: boolean }) {
      let terminal = plainTerminal(80, 24);
      const start = messages.findLastIndex((message) => "type" in message && message.type === "snapshot");
      for (const message of messages.slice(start)) {
        if (Buffer.isBuffer(message)) terminal.write(message);
        else if (message.type === "snapshot") terminal = plainTerminal(message.cols, message.rows);
        else if (message.type === "resize")
          await written(terminal).then(() => terminal.resize(message.cols, message.rows));
      }
      await written(terminal);
      return textOf(terminal, options);
    },
  };
}
