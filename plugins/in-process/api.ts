/** `agentd/in-process`: the types of an agent that is a function in the daemon. */

import type { Client } from "agentd/client";
import type { AgentMessage, NewLogEntry, Usage } from "agentd/plugin";

/** A message to the agent. */
export interface Message extends AgentMessage {
  /** Aborted when this turn is interrupted, or the session is stopped. */
  readonly signal: AbortSignal;
}

/** Does what a message asks. A string that it returns is the answer. */
export type MessageHandler = (message: Message) => Awaitable<string | undefined> | Awaitable<void>;

/** What an agent is given. Its functions work unbound, and do nothing after the end. */
export interface InProcessSession {
  readonly id: string;
  readonly args: readonly string[];
  /** The session's folder and variables. `process.cwd()` and `process.env` are the daemon's. */
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  /** Aborted when the session is stopped, or has ended. Return soon after. */
  readonly signal: AbortSignal;
  /** Acts with the session's own token. Reading it throws in a `people` session, which has none. */
  readonly client: Client;
  /**
   * Passes messages to `handler`, one at a time, until the session is stopped or `count` are answered. The agent
   * is `idle` while it waits here. If the handler throws, its message fails, and so does this.
   */
  serve(handler: MessageHandler, options?: { readonly count?: number }): Promise<void>;
  /** Writes to the session's terminal. Await it in a loop, so that the daemon can keep up. */
  write(text: string): Promise<void>;
  /** As `write`, with a line end. */
  print(text: string): Promise<void>;
  /** Adds to the session's log. Text alone is a `notice`. */
  log(entry: string | NewLogEntry): void;
  /** Adds to the session's usage. */
  addUsage(usage: Partial<Usage>): void;
}

/** The session lasts as long as this does. A number that it returns is the exit code; if it throws, that is 1. */
export type InProcessAgent = (session: InProcessSession) => Awaitable<number | undefined> | Awaitable<void>;

type Awaitable<T> = T | Promise<T>;
