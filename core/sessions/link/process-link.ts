import { failAfter } from "../../api/deadline.js";
import { AgentdError, isAgentdError, messageOf } from "../../api/errors.js";
import type { Process } from "../../plugin/backend.js";
import type { Logger } from "../../plugin/plugin.js";
import { InputQueue } from "./input-queue.js";

const CALL_MS = 20_000;
const ACK_BYTES = 256 * 1024;
const ACK_MS = 200;

/** A backend's own error is passed on; anything else that it throws becomes a 503 with the cause. */
export function backendError(backend: string, doing: string, cause: unknown): AgentdError {
  if (isAgentdError(cause)) return cause;
  return new AgentdError(
    "backend_unavailable",
    `backend "${backend}" could not ${doing}: ${messageOf(cause)}`,
    { cause },
  );
}

/** Bounds a call to a backend. */
export function timed<T>(call: T | Promise<T>): Promise<T> {
  return failAfter(CALL_MS, call, "the backend gave no answer");
}

/** Ends a process that has no session. */
export async function discard(process: Process | undefined): Promise<void> {
  await process?.stop();
  await process?.release?.();
}

/** The core's hold on a backend's process. No call through it can hang, or throw into the output path. */
export class ProcessLink {
  readonly input: InputQueue;
  #wantsPause = false;
  #isPaused = false;
  #isFree = false;
  #stored = 0;
  #acked = 0;
  #ackTimer: NodeJS.Timeout | undefined;
  #released: Promise<void> | undefined;

  constructor(
    readonly process: Process,
    private readonly backend: string,
    private readonly log: Logger,
  ) {
    this.input = new InputQueue(async (bytes) => {
      try {
        await process.write?.(bytes);
      } catch (cause) {
        throw backendError(backend, "write the input", cause);
      }
    });
  }

  async call<T>(doing: string, work: (process: Process) => T | Promise<T>): Promise<T> {
    try {
      return await timed(work(this.process));
    } catch (cause) {
      throw backendError(this.backend, doing, cause);
    }
  }

  holdBack(isOn: boolean): void {
    this.#wantsPause = isOn;
    // A backend may report output from inside `resume`, which must not cut into the delivery in progress.
    if (isOn) this.#regulate();
    else queueMicrotask(() => this.#regulate());
  }

  /** Stops holding it back for good, so that its exit can get through. */
  letRun(): void {
    this.#isFree = true;
    this.#regulate();
  }

  stored(offset: number): void {
    this.#stored = offset;
    if (!this.process.ack || offset <= this.#acked) return;
    if (offset - this.#acked >= ACK_BYTES) this.#ack();
    else this.#ackTimer ??= setTimeout(() => this.#ack(), ACK_MS).unref();
  }

  /** The process has exited: it gets no more acks, and is not held back. */
  retire(): void {
    clearTimeout(this.#ackTimer);
    this.#acked = Number.POSITIVE_INFINITY;
    this.letRun();
  }

  /** The exit is stored, so the backend need not keep it for another daemon. */
  release(): Promise<void> {
    this.#released ??= this.#notify("release", () => timed(this.process.release?.()));
    return this.#released;
  }

  stopQuietly(): Promise<void> {
    return this.#notify("stop", () => timed(this.process.stop()));
  }

  #ack(): void {
    clearTimeout(this.#ackTimer);
    this.#ackTimer = undefined;
    this.#acked = this.#stored;
    void this.#notify("ack", () => this.process.ack?.(this.#stored));
  }

  #regulate(): void {
    const shouldPause = this.#wantsPause && !this.#isFree;
    if (shouldPause === this.#isPaused) return;
    this.#isPaused = shouldPause;
    const method = shouldPause ? "pause" : "resume";
    void this.#notify(method, () => this.process[method]?.());
  }

  async #notify(method: string, work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (err) {
      this.log.warn({ err, backend: this.backend }, `a process's ${method}() failed`);
    }
  }
}
