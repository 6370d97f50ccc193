import { setTimeout as sleep } from "node:timers/promises";
import type { Exit, Process, Sink } from "../plugin/backend.js";

const POLL_MS = 5;

/** One process under test: it records what the backend reports, as the core would receive it. */
export class Run {
  /** Set once `start` or `recover` has resolved. */
  process!: Process;
  exit: Exit | undefined;
  /** Breaches of the sink's contract. */
  readonly faults: string[] = [];
  gaps = 0;
  /** The backend's count of output bytes. */
  offset: number;
  readonly #chunks: Uint8Array[] = [];
  readonly #screens: Uint8Array[] = [];

  constructor(
    private readonly timeoutMs: number,
    offset = 0,
  ) {
    this.offset = offset;
  }

  readonly sink: Sink = {
    output: (bytes) => {
      if (this.exit && bytes.length > 0) this.faults.push("output was reported after the exit");
      this.#chunks.push(bytes);
      this.offset += bytes.length;
    },
    exited: (exit) => {
      if (this.exit) this.faults.push("the exit was reported twice");
      this.exit ??= exit;
    },
    gap: (screen, lostBytes = 0) => {
      this.gaps++;
      this.offset += lostBytes;
      if (screen) this.#screens.push(screen);
    },
    progress() {},
    disconnected() {},
    connected() {},
    resized() {},
    log() {},
  };

  get output(): Buffer {
    return Buffer.concat(this.#chunks);
  }

  /** Everything that a person could have seen: recovered screens, the stream, and the screen as it is read. */
  async seen(): Promise<string> {
    return `${Buffer.concat(this.#screens)}${this.output}${(await this.process.readScreen?.()) ?? ""}`;
  }

  async write(text: string | Uint8Array): Promise<void> {
    if (!this.process.write) throw new Error("the process has no write()");
    await this.process.write(Buffer.from(text));
  }

  /** Waits until `look` gives something. `what` completes "timed out waiting for …". */
  async until<T>(what: string, look: () => T | undefined | Promise<T | undefined>): Promise<T> {
    for (const deadline = performance.now() + this.timeoutMs; ; await sleep(POLL_MS)) {
      const found = await look();
      if (found !== undefined) return found;
      if (performance.now() < deadline) continue;
      throw new Error(
        `timed out waiting for ${what}; the last output was ${JSON.stringify((await this.seen()).slice(-200))}`,
      );
    }
  }

  shows(pattern: RegExp): Promise<RegExpExecArray> {
    return this.until(
      `output that matches ${pattern}`,
      async () => pattern.exec(await this.seen()) ?? undefined,
    );
  }

  ends(): Promise<Exit> {
    return this.until("the exit", () => this.exit);
  }
}
