import type { CommandInfo, Exec } from "../api/command.js";
import type { MessageInfo } from "../api/message.js";
import type { Connection } from "./connection.js";
import type { LatestQuery, OnceOptions, PollOptions } from "./options.js";
import { sessionPath } from "./sessions.js";

const OPEN_STATES: readonly string[] = ["queued", "awaiting_approval", "running"];

/** Whether a command or a message is over, so that it will not change again. */
export function hasEnded({ state }: Pick<CommandInfo | MessageInfo, "state">): boolean {
  return !OPEN_STATES.includes(state);
}

const pathOf = (session: string, id: string): string =>
  sessionPath(session, `/commands/${encodeURIComponent(id)}`);

/** Commands in sessions' live shells. Wherever a `session` is taken, its id or its name works. */
export class CommandsClient {
  readonly #connection: Connection;

  /** @internal */
  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Runs a command. Resolves when it ends, when it needs approval, or after `wait_ms`. */
  exec(session: string, exec: Exec, options?: OnceOptions): Promise<CommandInfo> {
    return this.#connection.once(sessionPath(session, "/exec"), exec, options);
  }

  /** One command. With `wait_ms`, it first waits that long for the command to end, or to come to need approval. */
  get(session: string, id: string, { wait_ms, signal }: PollOptions = {}): Promise<CommandInfo> {
    return this.#connection.call("GET", pathOf(session, id), { query: { wait_ms }, signal });
  }

  /** The latest commands, oldest first, each with no more than the end of its output. */
  async list(session: string, query: LatestQuery = {}): Promise<CommandInfo[]> {
    const path = sessionPath(session, "/commands");
    return (await this.#connection.call<{ commands: CommandInfo[] }>("GET", path, { query: { ...query } }))
      .commands;
  }

  /** Stops a command, or takes it out of the queue. */
  interrupt(session: string, id: string, reason?: string): Promise<CommandInfo> {
    return this.#connection.call("POST", `${pathOf(session, id)}/interrupt`, { body: { reason } });
  }
}
