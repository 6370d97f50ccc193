import type { Change, History } from "../change.js";
import type { Question, Questions } from "./messages.js";
import type { ScreenThread } from "./screen-thread.js";

/** The program is held back while the emulator is this far behind it. */
const MOST_IN_FLIGHT = 1024 * 1024;
/** For a backend that cannot be held back: past this, the screen skips the oldest output. */
const MOST_WAITING = 32 * 1024 * 1024;
const BATCH_BYTES = 128 * 1024;
const BATCH_MS = 2;

export interface ScreenOwner {
  readonly scrollback: number;
  /** Everything so far, for a screen that is not loaded. */
  history(): History;
  reply(text: string): void;
  pressure(isBehind: boolean): void;
}

/** One session's screen. Its emulator lives in the screen thread, and is loaded on first use. */
export class Screen {
  #id: number | undefined;
  #waiting: Uint8Array[] = [];
  #waitingBytes = 0;
  #answerQueries = false;
  #inFlight = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly thread: ScreenThread,
    private readonly owner: ScreenOwner,
  ) {}

  get isLoaded(): boolean {
    return this.#id !== undefined;
  }

  /** Call this before the change is added to the owner's history. */
  apply(change: Change, answerQueries = false): void {
    const screen = this.#load();
    if (change.kind === "resize") {
      this.#flush();
      this.thread.post({ type: "resize", screen, size: change.size });
      return;
    }
    if (answerQueries !== this.#answerQueries) this.#flush();
    this.#answerQueries = answerQueries;
    this.#waiting.push(change.bytes);
    this.#waitingBytes += change.bytes.length;
    while (this.#waitingBytes > MOST_WAITING && this.#waiting.length > 1) {
      this.#waitingBytes -= this.#waiting.shift()?.length ?? 0;
    }
    this.#feed();
  }

  /** The answer covers every change applied before this call, and none after it. */
  ask<Kind extends keyof Questions>(
    kind: Kind,
    options: Questions[Kind]["options"],
  ): Promise<Questions[Kind]["answer"]> {
    const screen = this.#load();
    this.#flush();
    return this.thread.ask(screen, { kind, options } as Question) as Promise<Questions[Kind]["answer"]>;
  }

  /** Frees the emulator. The next use loads it from the owner's history. */
  unload(): void {
    if (this.#id !== undefined) this.thread.post({ type: "close", screen: this.#id });
    this.#forget();
  }

  #load(): number {
    if (this.#id !== undefined) return this.#id;
    const { size, changes } = this.owner.history();
    const screen = this.thread.register({
      parsed: (bytes, replies) => {
        this.#inFlight -= bytes;
        if (replies) this.owner.reply(replies);
        this.#feed();
      },
      lost: () => this.#forget(),
    });
    this.#id = screen;
    this.thread.post({ type: "open", screen, size, scrollback: this.owner.scrollback });
    for (const change of changes) {
      this.apply(change);
      if (this.#waitingBytes >= BATCH_BYTES) this.#flush();
    }
    return screen;
  }

  #forget(): void {
    this.#id = undefined;
    this.#flush();
    this.#inFlight = 0;
    this.owner.pressure(false);
  }

  #feed(): void {
    const hasRoom = this.#inFlight < MOST_IN_FLIGHT;
    if (hasRoom && this.#waitingBytes >= BATCH_BYTES) this.#flush();
    else if (hasRoom && this.#waitingBytes > 0) this.#timer ??= setTimeout(() => this.#flush(), BATCH_MS);
    this.owner.pressure(this.#waitingBytes >= MOST_IN_FLIGHT);
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#id !== undefined && this.#waitingBytes > 0) {
      // A buffer of its own, as the thread takes it over.
      const bytes = new Uint8Array(this.#waitingBytes);
      let at = 0;
      for (const chunk of this.#waiting) {
        bytes.set(chunk, at);
        at += chunk.length;
      }
      this.#inFlight += bytes.length;
      this.thread.post({ type: "write", screen: this.#id, bytes, answerQueries: this.#answerQueries });
    }
    this.#waiting = [];
    this.#waitingBytes = 0;
  }
}
