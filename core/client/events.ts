import type { DaemonEvent } from "../api/history.js";
import { type Connection, isOutage } from "./connection.js";

/** Where to start following events. */
export interface EventOptions {
  /** The id of the last event seen. Left out, only new events arrive. */
  readonly after?: number;
  /** Only this session's events, by id. */
  readonly session?: string;
  readonly signal?: AbortSignal;
  /** Called each time the stream is open, so that nothing can be missed from then on. */
  readonly onOpen?: () => void;
}

/** Follows `/v1/events`, and resumes from the last event after an outage. */
export async function* followEvents(
  connection: Connection,
  options: EventOptions,
): AsyncGenerator<DaemonEvent> {
  const { session, signal } = options;
  let lastId = options.after?.toString();
  for (;;) {
    const headers: Record<string, string> = lastId === undefined ? {} : { "last-event-id": lastId };
    const open = (): Promise<AsyncIterable<Uint8Array>> =>
      connection.open("GET", "/v1/events", { query: { session }, headers, signal });
    const body = await connection.persist(open, signal);
    options.onOpen?.();
    try {
      for await (const block of blocksOf(body)) {
        lastId = /^id: (.*)$/m.exec(block)?.[1] ?? lastId;
        const data = block.split("\n").find((line) => line.startsWith("data: "));
        if (data) yield JSON.parse(data.slice("data: ".length));
      }
    } catch (error) {
      if (!isOutage(error)) throw error;
    }
  }
}

async function* blocksOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of body) {
    const blocks = (rest + decoder.decode(chunk, { stream: true })).split("\n\n");
    rest = blocks.pop() ?? "";
    yield* blocks;
  }
}
