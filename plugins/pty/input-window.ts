import { type Deferred, deferred } from "agentd/plugin";
import { UNREPORTED_INPUT } from "./protocol.js";

/** Counts one session's input that the host has yet to report as taken. */
export class InputWindow {
  readonly #frames: number[] = [];
  #bytes = 0;
  #room: Deferred<void> | undefined;

  /** Resolves when more may be sent. */
  async sent(bytes: number): Promise<void> {
    this.#frames.push(bytes);
    this.#bytes += bytes;
    if (this.#bytes <= UNREPORTED_INPUT) return;
    this.#room ??= deferred();
    await this.#room.promise;
  }

  taken(frames: number): void {
    for (const bytes of this.#frames.splice(0, frames)) this.#bytes -= bytes;
    if (this.#bytes > UNREPORTED_INPUT) return;
    this.#room?.resolve();
    this.#room = undefined;
  }
}
