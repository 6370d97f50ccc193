import { once } from "node:events";
import { createServer } from "node:net";
import { listenError } from "../http/listen-error.js";

/** Throws what a daemon would, if it could not listen there. */
export async function checkPort(host: string, port: number): Promise<void> {
  const server = createServer();
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    throw listenError(host, port, cause);
  }
  await once(server.close(), "close");
}
