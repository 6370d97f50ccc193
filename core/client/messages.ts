import type { MessageInfo, SendMessage } from "../api/message.js";
import type { Connection } from "./connection.js";
import type { LatestQuery, OnceOptions, PollOptions } from "./options.js";
import { sessionPath } from "./sessions.js";

const pathOf = (session: string, id: string): string =>
  sessionPath(session, `/messages/${encodeURIComponent(id)}`);

/** Messages to coding agents. Wherever a `session` is taken, its id or its name works. */
export class MessagesClient {
  readonly #connection: Connection;

  /** @internal */
  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Queues a prompt. With `wait_ms`, it first waits that long for the turn's end, unless the message needs approval. */
  send(session: string, message: SendMessage, options?: OnceOptions): Promise<MessageInfo> {
    return this.#connection.once(sessionPath(session, "/messages"), message, options);
  }

  /** One message. With `wait_ms`, it first waits that long for the turn's end. */
  get(session: string, id: string, { wait_ms, signal }: PollOptions = {}): Promise<MessageInfo> {
    return this.#connection.call("GET", pathOf(session, id), { query: { wait_ms }, signal });
  }

  /** The latest messages, oldest first. */
  async list(session: string, query: LatestQuery = {}): Promise<MessageInfo[]> {
    const path = sessionPath(session, "/messages");
    return (await this.#connection.call<{ messages: MessageInfo[] }>("GET", path, { query: { ...query } }))
      .messages;
  }

  /** Stops a message's turn, or takes it out of the queue. */
  interrupt(session: string, id: string): Promise<MessageInfo> {
    return this.#connection.call("POST", `${pathOf(session, id)}/interrupt`);
  }
}
