import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { type Logger, messageOf, z } from "agentd/plugin";
import type { Broker } from "./broker.js";
import type { Answer } from "./protocol.js";

const LONGEST_REQUEST = 64 * 1024;
const IDLE_MS = 60_000;

const requestSchema = z.object({
  version: z.literal(1),
  lease: z.string(),
  use: z.discriminatedUnion("program", [
    z.object({
      program: z.literal("git"),
      protocol: z.string(),
      host: z.string(),
      path: z.string(),
      rejected: z.boolean(),
    }),
    z.object({
      program: z.literal("gh"),
      host: z.string().optional(),
      repository: z.string().optional(),
      remotes: z.array(z.string()),
    }),
  ]),
});

/** Serves the shims, and gives the way to stop. A unix socket stays put when the daemon's port or certificate changes. */
export async function serve(path: string, broker: Broker, log: Logger): Promise<() => void> {
  async function answer(line: string): Promise<Answer> {
    let request: z.output<typeof requestSchema>;
    try {
      request = requestSchema.parse(JSON.parse(line));
    } catch {
      // The parser's message could quote the lease.
      return { refusal: "the broker cannot read this request; run `agentd restart`" };
    }
    return broker.redeem(request.lease, request.use).catch((error: unknown) => {
      log.warn({ err: error }, "a Git lease could not be redeemed");
      return { refusal: messageOf(error) };
    });
  }

  const open = new Set<Socket>();
  const server = createServer((socket) => {
    let received = "";
    open.add(socket);
    socket.on("close", () => open.delete(socket));
    socket.on("error", (error) => log.debug({ err: error }, "a shim went away"));
    socket.setTimeout(IDLE_MS, () => socket.destroy());
    socket.setEncoding("utf8").on("data", function read(text: string) {
      received += text;
      if (!received.includes("\n") && received.length < LONGEST_REQUEST) return;
      socket.off("data", read).write("\n");
      void answer(received).then((reply) => socket.end(JSON.stringify(reply)));
    });
  });
  // Only one daemon holds a state folder, so a socket that is there is a dead one's.
  rmSync(path, { force: true });
  await once(server.listen(path), "listening");
  server.on("error", (error) => log.warn({ err: error }, "the Git broker's socket failed"));
  chmodSync(path, 0o600);
  return () => {
    server.close();
    for (const socket of open) socket.destroy();
  };
}
