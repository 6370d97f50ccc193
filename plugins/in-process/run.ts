import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type Deferred,
  deferred,
  type Exit,
  type Launch,
  messageOf,
  type NewLogEntry,
  type Process,
  type Sink,
  within,
} from "agentd/plugin";
import type { InProcessAgent } from "./api.js";
import type { Inbox } from "./inbox.js";
import { sessionOf } from "./session.js";
import { asDaemon, watchingStrays } from "./stray-errors.js";

const STOPPED: Exit = { code: null, signal: "SIGTERM" };

/** One call of an agent's function, in the part of a process. */
export class Run implements Process {
  readonly #abort = new AbortController();
  readonly #ended = deferred();
  #hasEnded = false;
  #paused: Deferred<void> | undefined;

  constructor(
    private readonly inbox: Inbox,
    private readonly sink: Sink,
    private readonly graceMs: number,
  ) {}

  begin(agent: InProcessAgent, launch: Launch & { readonly cwd: string }): void {
    const { signal } = this.#abort;
    const session = sessionOf(launch, this.inbox, {
      signal,
      write: (text) => this.#write(text),
      log: (entry) => this.#log(entry),
    });
    const fail = (error: unknown): void => asDaemon(() => this.#fail(error));
    const succeed = (code: unknown): void =>
      this.#end(signal.aborted ? STOPPED : { code: Number.isInteger(code) ? Number(code) : 0, signal: null });
    watchingStrays<unknown>(fail, () => agent(session)).then(succeed, fail);
  }

  async stop(): Promise<void> {
    this.#abandon();
    await within(this.graceMs, this.#ended.promise, () =>
      this.#end({
        code: null,
        signal: "SIGKILL",
        reason: "the agent ignored its signal, and may still be running",
      }),
    );
  }

  pause(): void {
    this.#paused ??= deferred();
  }

  resume(): void {
    this.#paused?.resolve();
    this.#paused = undefined;
  }

  /** It always yields, so a loop of writes starves nobody. */
  async #write(text: string): Promise<void> {
    this.#output(text);
    if (!this.#abort.signal.aborted) await this.#paused?.promise;
    await nextTurn();
  }

  #output(text: string): void {
    // A pty would turn the line ends so.
    if (!this.#hasEnded) asDaemon(() => this.sink.output(Buffer.from(text.replace(/\r?\n/g, "\r\n"))));
  }

  #log(entry: NewLogEntry): void {
    if (!this.#hasEnded) asDaemon(() => this.sink.log(entry));
  }

  #fail(error: unknown): void {
    // This is how `fetch`, timers and the client give up on an aborted signal.
    if (this.#abort.signal.aborted && Object(error).name === "AbortError") this.#end(STOPPED);
    const stack = String(Object(error).stack ?? messageOf(error));
    this.#output(`${stack}\n`);
    this.#log({ kind: "error", text: messageOf(error), data: { stack } });
    this.#end({ code: 1, signal: null, reason: `the agent threw: ${messageOf(error)}` });
  }

  #abandon(): void {
    this.#abort.abort();
    this.inbox.close();
    this.resume();
  }

  #end(exit: Exit): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#abandon();
    this.sink.exited(exit);
    this.#ended.resolve();
  }
}
