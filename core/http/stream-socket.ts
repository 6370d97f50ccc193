import type { WebSocket } from "ws";
import { AgentdError } from "../api/errors.js";
import type { Stream, StreamRequest, StreamSocket } from "../plugin/endpoints.js";
import type { Logger } from "../plugin/plugin.js";
import { asAgentdError } from "./error-response.js";

const MOST_QUEUED = 4 * 1024 * 1024;

/** Runs a plugin's stream on one WebSocket. Nothing that the plugin throws gets further than that socket. */
export function serveStream(socket: WebSocket, stream: Stream, request: StreamRequest, log: Logger): void {
  const closed = new AbortController();
  socket.on("close", () => closed.abort());

  function fail(cause: unknown): void {
    // A handler that awaits something with the socket's signal ends this way.
    if (closed.signal.aborted && Object(cause).name === "AbortError") return;
    const error = asAgentdError(cause, log);
    socket.send(JSON.stringify({ type: "error", ...error.toJSON() }));
    socket.close(error.code === "internal" ? 1011 : 1008);
    closed.abort();
  }
  const guarded = (work: () => unknown): void => void new Promise((resolve) => resolve(work())).catch(fail);

  const facade: StreamSocket = {
    signal: closed.signal,
    send(data) {
      if (closed.signal.aborted) return;
      if (socket.bufferedAmount <= MOST_QUEUED) socket.send(data);
      else fail(new AgentdError("viewer_stalled", "the reader fell too far behind this stream"));
    },
    close(code = 1000, reason?: string) {
      socket.close(code, reason);
      closed.abort();
    },
    on(event: "message" | "close", listener: (data: string | Uint8Array) => unknown) {
      if (event === "message") {
        socket.on("message", (data: Buffer, isBinary) =>
          guarded(() => listener(isBinary ? data : data.toString())),
        );
      } else if (closed.signal.aborted) guarded(() => listener(""));
      else closed.signal.addEventListener("abort", () => guarded(() => listener("")));
    },
  };
  guarded(() => stream(facade, request));
}
