import { type Deferred, deferred } from "../api/deadline.js";
import { AgentdError } from "../api/errors.js";
import type { ClientFrame, ServerFrame } from "../api/frames.js";
import type { Exit } from "../api/session.js";
import type { Size } from "../api/size.js";
import { type Connection, pathWith } from "./connection.js";
import type { Socket } from "./transport.js";

/** How to watch a session's terminal. */
export interface AttachOptions {
  /** Terminal bytes. The next ones are acknowledged only as the promise, if one is returned, resolves. */
  onOutput(bytes: Uint8Array): void | Promise<void>;
  /** Text frames. After `snapshot`, reset the terminal: the next output redraws it. */
  onFrame?(frame: ServerFrame): void;
  /** The daemon went away. A `snapshot` frame follows once it is back. */
  onReconnecting?(): void;
  /** Get every byte, and slow the program down if need be. */
  readonly lossless?: boolean;
  /** Have input and sizes refused. */
  readonly readonly?: boolean;
  /** This viewer's size, which the session takes unless another viewer has typed. */
  readonly size?: Size;
  /** The most lines of history in a snapshot. Left out, all. */
  readonly scrollback?: number;
}

/** Input is cut into frames well under the daemon's limit. */
const FRAME_BYTES = 64 * 1024;
const GOING_AWAY_CODES = new Set([1001, 1005, 1006, 1012]);

/** Undefined for text that is no frame. One of an unknown type passes, as a newer daemon may send it. */
function frameOf(data: string): ServerFrame | undefined {
  try {
    const frame = JSON.parse(data);
    const text = frame?.type === "error" ? frame.message : frame?.type;
    return typeof text === "string" ? frame : undefined;
  } catch {
    return undefined;
  }
}

/** A viewer of one session's terminal. It reconnects by itself when the daemon restarts. */
export class Attachment {
  readonly #connection: Connection;
  readonly #path: string;
  readonly #options: AttachOptions;
  readonly #done: Deferred<Exit | undefined> = deferred();
  readonly #detached = new AbortController();
  #socket: Socket | undefined;
  #size: Size | undefined;
  #drawn = 0;

  /** Resolves with the exit, or with undefined after `close`. Rejects if the daemon is lost for good. */
  readonly done: Promise<Exit | undefined> = this.#done.promise;

  private constructor(connection: Connection, path: string, options: AttachOptions) {
    this.#connection = connection;
    this.#path = path;
    this.#options = options;
    this.#size = options.size;
    // A caller that never awaits `done` is not brought down by it; one that does still gets the error.
    this.done.catch(() => undefined);
  }

  /** @internal */
  static async open(connection: Connection, path: string, options: AttachOptions): Promise<Attachment> {
    const attachment = new Attachment(connection, path, options);
    await attachment.#connect();
    return attachment;
  }

  /** Types into the session. Input during an outage is dropped, as it may be stale by the end of it. */
  async write(input: string | Uint8Array): Promise<void> {
    const bytes = typeof input === "string" ? new TextEncoder().encode(input) : input;
    const frames: (Promise<void> | undefined)[] = [];
    for (let at = 0; at < bytes.length; at += FRAME_BYTES) {
      frames.push(this.#socket?.send(bytes.subarray(at, at + FRAME_BYTES)));
    }
    await Promise.all(frames);
  }

  /** Reports this viewer's size. The viewer who typed last sets the session's. */
  resize({ cols, rows }: Size): void {
    this.#size = { cols, rows };
    this.#send({ type: "resize", cols, rows });
  }

  /** Asks for a fresh snapshot. */
  refresh(): void {
    this.#send({ type: "refresh" });
  }

  /** Detaches, and leaves the session running. */
  close(): void {
    this.#detached.abort();
    this.#socket?.close();
    this.#done.resolve(undefined);
  }

  #send(frame: ClientFrame): void {
    void this.#socket?.send(JSON.stringify(frame));
  }

  async #connect(): Promise<void> {
    const { lossless, readonly, scrollback } = this.#options;
    let last: ServerFrame | undefined;
    const open = (): Promise<Socket> =>
      this.#connection.socket(
        pathWith(this.#path, { ack: 1, lossless, readonly, scrollback, ...this.#size }),
        {
          message: (data) => {
            if (this.#detached.signal.aborted) return;
            if (typeof data !== "string") return this.#draw(data);
            const frame = frameOf(data);
            // A later daemon may have more to say after the exit.
            if (last?.type !== "exit") last = frame;
            if (frame) this.#options.onFrame?.(frame);
            else
              this.#fail(new AgentdError("internal", "the daemon sent a frame that this client cannot read"));
          },
          closed: (code) => this.#closed(code, last),
        },
      );
    this.#socket = await this.#connection.persist(open, this.#detached.signal);
    if (this.#detached.signal.aborted) this.#socket.close();
  }

  #draw(bytes: Uint8Array): void {
    const socket = this.#socket;
    Promise.resolve(this.#options.onOutput(bytes)).then(
      () => socket === this.#socket && this.#ack(bytes.length),
      (error: unknown) => this.#fail(error),
    );
  }

  /** What is drawn in one turn is acknowledged as one, which tells the daemon how much a turn can take. */
  #ack(bytes: number): void {
    this.#drawn += bytes;
    queueMicrotask(() => {
      if (this.#drawn > 0) this.#send({ type: "ack", bytes: this.#drawn });
      this.#drawn = 0;
    });
  }

  #fail(error: unknown): void {
    this.#done.reject(error);
    this.close();
  }

  #closed(code: number, last: ServerFrame | undefined): void {
    this.#socket = undefined;
    if (this.#detached.signal.aborted) return;
    if (last?.type === "exit") {
      const { type: _type, ...exit } = last;
      this.#done.resolve(exit);
    } else if (GOING_AWAY_CODES.has(code)) {
      this.#options.onReconnecting?.();
      if (!this.#detached.signal.aborted) this.#connect().catch(this.#done.reject);
    } else if (last?.type === "error") {
      this.#done.reject(new AgentdError(last.code, last.message, { hint: last.hint }));
    } else {
      this.#done.reject(new AgentdError("internal", `the daemon closed the terminal with code ${code}`));
    }
  }
}
