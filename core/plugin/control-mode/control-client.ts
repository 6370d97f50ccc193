import type { Readable, Writable } from "node:stream";
import { deferred } from "../../api/deadline.js";
import { type ControlEvent, ControlParser } from "./control-parser.js";
import { commandLine } from "./quoting.js";

/**
 * What carries a control client: a child's pipes, or a channel to another machine.
 * @experimental
 */
export interface ControlWire {
  readonly commands: Writable;
  readonly events: Readable;
  close(): void;
}

/**
 * Hears what is not a reply to a command.
 * @experimental
 */
export interface ControlListener {
  output(pane: string, bytes: Buffer): void;
  notification(name: string, text: string): void;
  closed(): void;
}

/**
 * tmux's refusal of a command, as opposed to a lost connection.
 * @experimental
 */
export class ControlRefusal extends Error {}

interface Pending {
  /** Called in the stream's own order, before any later output is delivered. */
  resolve(lines: Buffer[]): void;
  reject(error: Error): void;
}

/**
 * One connection to tmux in control mode.
 * @experimental
 */
export class ControlClient {
  readonly #pending: Pending[] = [];
  readonly #started = deferred<Buffer[]>();
  #isClosed = false;
  #isReading = true;
  #hasExited = false;

  /** The reply to the command that tmux was started with, which attaches the client or makes its session. */
  readonly started: Promise<Buffer[]> = this.#started.promise;

  constructor(
    private readonly wire: ControlWire,
    private readonly listener: ControlListener,
  ) {
    const parser = new ControlParser();
    wire.events.on("data", (chunk: Buffer) => {
      for (const event of parser.push(chunk)) if (!this.#isClosed) this.#handle(event);
      this.#regulate();
    });
    this.#regulate();
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Runs a command, and gives its lines of output. */
  run(command: readonly string[]): Promise<Buffer[]> {
    return new Promise((resolve, reject) =>
      this.runTogether([command], (replies) => resolve(replies[0] ?? []), reject),
    );
  }

  /** Runs commands with no pane output between them, and calls `done` at that very point in the stream. */
  runTogether(
    commands: readonly (readonly string[])[],
    done: (replies: Buffer[][]) => void,
    failed: (error: Error) => void,
  ): void {
    if (this.#isClosed) {
      failed(new Error("the control connection is closed"));
      return;
    }
    const replies: Buffer[][] = [];
    const group: Pending = {
      resolve: (lines) => {
        if (replies.push(lines) < commands.length) this.#pending.unshift(group);
        else done(replies);
      },
      // tmux skips the rest of a line after a failure.
      reject: failed,
    };
    this.#pending.push(group);
    this.#regulate();
    this.wire.commands.write(`${commands.map(commandLine).join(" ; ")}\n`);
  }

  /** While it is not read, tmux stops reading the pane, unless a person is attached with plain tmux. */
  setReading(isOn: boolean): void {
    this.#isReading = isOn;
    this.#regulate();
  }

  /** Detaches, and leaves the session running. The listener hears nothing more. */
  close(why = "the control connection was closed"): void {
    this.#isClosed = true;
    this.wire.close();
    this.#started.reject(new Error(why));
    for (const pending of this.#pending.splice(0)) pending.reject(new Error(why));
  }

  /** The other end has exited, so what it has written is read even while reading is off. */
  drain(): void {
    this.#hasExited = true;
    this.#regulate();
  }

  /** The wire has ended, and not by `close`. */
  lost(why: string): void {
    if (this.#isClosed) return;
    this.close(why);
    this.listener.closed();
  }

  /** Replies come in the same stream as output, so it is read for as long as one is due. Ctrl-C must get through. */
  #regulate(): void {
    if (this.#isReading || this.#pending.length > 0 || this.#hasExited) this.wire.events.resume();
    else this.wire.events.pause();
  }

  #handle(event: ControlEvent): void {
    if (event.type === "output") this.listener.output(event.pane, event.bytes);
    else if (event.type === "notification") this.listener.notification(event.name, event.text);
    else {
      const waiting = event.isOurs ? this.#pending.shift() : this.#started;
      if (event.ok) waiting?.resolve(event.lines);
      else waiting?.reject(new ControlRefusal(event.lines.join("\n")));
    }
  }
}
