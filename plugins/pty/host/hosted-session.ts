import type { FromHost, Program } from "../protocol.js";
import { type Backlog, BLOCK } from "./backlog.js";
import type { Child, Spawn } from "./child.js";

/** With a daemon attached, the program is held back once this much is waiting to be sent. */
const MOST_UNSENT = 4 * BLOCK;
/** Output that comes faster than this many bytes in a batch's time is sent in batches. */
const QUIET_BYTES = 1024;
const BATCH_MS = 1;
/** A flood is sent a whole block at a time, and its end after this long. */
const FLOOD_END_MS = 3;

/** One channel to the daemon. */
export interface Outlet {
  send(content: FromHost | Uint8Array): void;
  /** The socket is full, and `pump` will be called when it is not. */
  readonly isFull: boolean;
  /** It has been full for so long that the daemon counts as away. */
  readonly isStalled: boolean;
}

interface Reader {
  readonly outlet: Outlet;
  sent: number;
  isPaused: boolean;
  hasExit: boolean;
  /** Called once everything that was held at the attach has been sent. */
  catchingUp?: { readonly to: number; done(): void };
}

/** A program in the host, with the output that it holds for the daemon. */
export class HostedSession {
  readonly child: Child;
  #exit: Extract<FromHost, { type: "exit" }> | undefined;
  #reader: Reader | undefined;
  #isReading = true;
  #burst = 0;
  #batch: NodeJS.Timeout | undefined;

  constructor(
    spawn: Spawn,
    program: Program,
    readonly backlog: Backlog,
  ) {
    this.child = spawn(program, {
      output: (bytes) => this.#output(bytes),
      exited: (code, signal) => {
        this.#exit = { type: "exit", code, signal };
        this.pump();
      },
    });
  }

  get isAlive(): boolean {
    return this.#exit === undefined;
  }

  attach(outlet: Outlet, offset: number, done: () => void): void {
    const { end } = this.backlog;
    this.#reader = {
      outlet,
      sent: Math.min(offset, end),
      isPaused: false,
      hasExit: false,
      catchingUp: { to: end, done },
    };
    this.pump();
  }

  /** Gives whether the daemon had been sent the exit. */
  detach(outlet: Outlet): boolean {
    if (this.#reader?.outlet !== outlet) return false;
    const { hasExit } = this.#reader;
    this.#reader = undefined;
    this.pump();
    return hasExit;
  }

  setPaused(isPaused: boolean): void {
    if (this.#reader) this.#reader.isPaused = isPaused;
    this.pump();
  }

  /** Sends what the daemon has room for, and holds the program back only while a daemon is there to catch up. */
  pump(upTo = this.backlog.end): void {
    const reader = this.#reader;
    if (reader) this.#send(reader, upTo);
    const shouldRead = !reader || reader.outlet.isStalled || this.backlog.end - reader.sent < MOST_UNSENT;
    if (shouldRead !== this.#isReading && this.isAlive) this.child.setReading(shouldRead);
    this.#isReading = shouldRead;
  }

  #send(reader: Reader, upTo: number): void {
    const { backlog } = this;
    const { outlet } = reader;
    while (reader.sent < upTo && !reader.isPaused && !outlet.isFull) {
      if (reader.sent < backlog.start) {
        outlet.send({ type: "gap", lostBytes: backlog.start - reader.sent });
        reader.sent = backlog.start;
        continue;
      }
      const bytes = backlog.read(reader.sent);
      outlet.send(bytes);
      reader.sent += bytes.length;
    }
    if (this.#exit && reader.sent === backlog.end && !reader.hasExit) {
      outlet.send(this.#exit);
      reader.hasExit = true;
    }
    if (reader.catchingUp && reader.sent >= reader.catchingUp.to) {
      reader.catchingUp.done();
      reader.catchingUp = undefined;
    }
  }

  #output(bytes: Buffer): void {
    this.backlog.append(bytes);
    this.#burst += bytes.length;
    const inLastBlock = this.backlog.end % BLOCK;
    if (this.#burst <= QUIET_BYTES) this.pump();
    else if (inLastBlock < bytes.length) {
      this.pump(this.backlog.end - inLastBlock);
      clearTimeout(this.#batch);
      this.#batch = setTimeout(this.#endBatch, FLOOD_END_MS);
    }
    this.#batch ??= setTimeout(this.#endBatch, BATCH_MS);
  }

  readonly #endBatch = (): void => {
    this.#batch = undefined;
    this.#burst = 0;
    this.pump();
  };
}
