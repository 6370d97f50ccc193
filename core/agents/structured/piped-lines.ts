import type { Conversation } from "../conversation.js";
import { queueForProgram } from "../driver-host.js";
import { type Line, LineSplitter } from "./line-splitter.js";
import type { Transport } from "./transport.js";

/** NDJSON over a backend's pipes. Only whole lines count as dealt with, so a recovery starts at a line. */
export class PipedLines implements Transport {
  readonly #splitter = new LineSplitter();
  /** Undefined until output comes, which goes on from the end of the recording. */
  #reached: number | undefined;

  constructor(private readonly conversation: Conversation) {}

  receive(bytes: Buffer): { lines: Line[]; consumed: number } {
    return this.#unread(this.#splitter.push(bytes));
  }

  gap(lostBytes: number): { consumed: number; isLoss: boolean } {
    const consumed = this.#splitter.take().length + lostBytes;
    this.#reached = this.#offset + consumed;
    return { consumed, isLoss: true };
  }

  rewind(): void {
    this.#splitter.take();
    this.#reached = undefined;
  }

  finish(): { lines: Line[]; consumed: number } {
    const rest = this.#splitter.take();
    return rest.length > 0 ? this.#unread([rest]) : { lines: [], consumed: 0 };
  }

  send(line: string): void {
    queueForProgram(this.conversation, `${line}\n`);
  }

  get #offset(): number {
    return this.#reached ?? this.conversation.session.terminal.archive.offset;
  }

  /** The store is written before the recording, so after a crash the backend may repeat lines that were read. */
  #unread(all: readonly Line[]): { lines: Line[]; consumed: number } {
    const { record } = this.conversation;
    const start = this.#offset;
    let end = start;
    const lines = all.filter(({ length }) => {
      end += length;
      return end > record.position;
    });
    this.#reached = end;
    record.position = Math.max(record.position, end);
    return { lines, consumed: end - start };
  }
}
