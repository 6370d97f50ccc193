import type { Conversation } from "../conversation.js";
import { queueForProgram } from "../driver-host.js";
import { type Line, LineSplitter } from "./line-splitter.js";
import type { Transport } from "./transport.js";

/** NDJSON over a backend's pipes. Only whole lines count as dealt with, so a recovery starts at a line. */
export class PipedLines implements Transport {
  readonly #splitter = new LineSplitter();
  #offset: number;

  constructor(private readonly conversation: Conversation) {
    this.#offset = conversation.session.terminal.archive.offset;
  }

  receive(bytes: Buffer): { lines: Line[]; consumed: number } {
    return this.#unread(this.#splitter.push(bytes));
  }

  gap(lostBytes: number): { consumed: number; isLoss: boolean } {
    const consumed = this.#splitter.take().length + lostBytes;
    this.#offset += consumed;
    return { consumed, isLoss: true };
  }

  rewind(): void {
    this.#splitter.take();
    this.#offset = this.conversation.session.terminal.archive.offset;
  }

  finish(): { lines: Line[]; consumed: number } {
    return this.#unread([this.#splitter.take()]);
  }

  send(line: string): void {
    queueForProgram(this.conversation, `${line}\n`);
  }

  /** The store is written before the recording, so after a crash the backend may repeat lines that were read. */
  #unread(all: readonly Line[]): { lines: Line[]; consumed: number } {
    const { record } = this.conversation;
    const start = this.#offset;
    const lines = all.filter(({ length }) => {
      this.#offset += length;
      return this.#offset > record.position;
    });
    record.position = Math.max(record.position, this.#offset);
    return { lines, consumed: this.#offset - start };
  }
}
