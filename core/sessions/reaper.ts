import { inject, injectable } from "tsyringe";
import { messageOf } from "../api/errors.js";
import type { Sink } from "../plugin/backend.js";
import type { Logger } from "../plugin/plugin.js";
import { SessionStore } from "../store/session-store.js";
import { Backends } from "./backends.js";
import { discard, timed } from "./link/process-link.js";

const RETRY_MS = 5000;

const ignore = (): void => undefined;
// biome-ignore format: a list
const DEAF_SINK: Sink = {
  output: ignore, exited: ignore, progress: ignore, disconnected: ignore,
  connected: ignore, gap: ignore, resized: ignore, log: ignore,
};

/** Stops the processes of sessions that were ended while their backend was out of reach. */
@injectable()
export class Reaper {
  /** For each backend that is being worked on, the latest attempt. */
  readonly #busy = new Map<string, Promise<void>>();
  #isClosed = false;

  constructor(
    @inject(Backends) private readonly backends: Backends,
    @inject(SessionStore) private readonly store: SessionStore,
    @inject("log") private readonly log: Logger,
  ) {}

  /** Starts on a backend's abandoned processes, and keeps trying until none is left. */
  reap(backend: string): void {
    if (this.#isClosed || this.#busy.has(backend) || this.store.abandoned(backend).length === 0) return;
    const again = (): void => {
      this.#busy.delete(backend);
      this.reap(backend);
    };
    const attempt = this.#attempt(backend)
      .catch((error: unknown) =>
        this.log.debug({ backend, reason: messageOf(error) }, "a process is still to be stopped"),
      )
      .then(() => void setTimeout(again, RETRY_MS).unref());
    this.#busy.set(backend, attempt);
  }

  /** Lets the attempts under way finish. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#busy.values());
  }

  async #attempt(name: string): Promise<void> {
    const { backend } = await this.backends.reachable(name);
    // Each by itself, as one host that stays down must not spare the processes on the others.
    const attempts = this.store.abandoned(name).map(async ({ id, handle: stored }) => {
      const handle = stored ?? (await timed(backend.list?.()))?.find((found) => found.id === id)?.handle;
      if (handle !== undefined) await timed(discard(await timed(backend.recover?.(handle, DEAF_SINK, 0))));
      this.store.reaped(id);
    });
    // A failure is thrown only once all are over, so that a retry never overlaps one still under way.
    await Promise.allSettled(attempts);
    await Promise.all(attempts);
  }
}
