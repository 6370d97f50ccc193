import {
  type AgentEvent,
  type AgentMessage,
  type Deferred,
  type Driver,
  deferred,
  messageOf,
} from "agentd/plugin";
import type { Message } from "./api.js";

/** How a turn went. */
export type Outcome = { readonly answer: string | undefined } | { readonly thrown: unknown };

/** Hands the core's messages to an agent that waits for one, and reports its turns. */
export class Inbox implements Driver {
  /** There while the agent waits for a message. */
  #wanted: Deferred<Message | undefined> | undefined;
  #turn: AbortController | undefined;
  #isClosed = false;

  constructor(
    readonly report: (...events: AgentEvent[]) => void,
    private readonly onClose: () => void,
  ) {}

  /** Waits for a message, and begins its turn. Gives undefined once the inbox is closed. */
  async next(): Promise<Message | undefined> {
    if (this.#isClosed) return undefined;
    if (this.#wanted || this.#turn) throw new Error("serve() is already running");
    const wanted = deferred<Message | undefined>();
    this.#wanted = wanted;
    this.report({ type: "activity", activity: "idle" });
    return wanted.promise;
  }

  /** Ends the turn. Unless the agent `takesMore`, it is at work again, and later messages wait. */
  finish(outcome: Outcome, takesMore: boolean): void {
    const interrupted = this.#turn?.signal.aborted;
    this.#turn = undefined;
    const answer = "answer" in outcome ? outcome.answer : undefined;
    const error = "thrown" in outcome && !interrupted ? messageOf(outcome.thrown) : undefined;
    const events: AgentEvent[] = answer ? [{ type: "text", text: answer }] : [];
    events.push({ type: "turn_end", result: answer, error, interrupted });
    if (!takesMore) events.push({ type: "activity", activity: "working" });
    this.report(...events);
  }

  send(message: AgentMessage): void {
    if (!this.#wanted) throw new Error("the agent takes no more messages");
    this.#turn = new AbortController();
    this.#wanted.resolve({ ...message, signal: this.#turn.signal });
    this.#wanted = undefined;
    this.report({ type: "turn_start", message: message.id });
  }

  interrupt(): void {
    this.#turn?.abort();
  }

  close(): void {
    this.#isClosed = true;
    this.#wanted?.resolve(undefined);
    this.#wanted = undefined;
    this.interrupt();
    this.onClose();
  }
}
