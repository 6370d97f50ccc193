import { once } from "node:events";
import { WebSocket } from "ws";
import type { Scope } from "../frame/scope.js";

export const SIZE = { cols: 120, rows: 40 };

/** What a workload prints once it has set up its terminal, and waits for input. */
export const READY = "ready";

export const IDLE_SCRIPT = `printf ${READY}; read end`;

export const PATIENCE_MS = 120_000;

/** Anything that runs a shell script in a terminal. */
export interface Relay {
  /** Resolves once the script has printed `READY`. The terminal ends with `scope`. */
  open(scope: Scope, script: string): Promise<Terminal>;
}

/** The client's end of a terminal, the same for every contender. */
export class Terminal {
  #reader: ((bytes: Buffer) => void) | undefined;
  #reject: ((error: unknown) => void) | undefined;

  constructor(
    readonly type: (text: string) => void,
    /** The text on the screen, for a contender that keeps one. */
    readonly screen?: () => Promise<string>,
  ) {}

  receive(bytes: Buffer) {
    try {
      this.#reader?.(bytes);
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error: unknown) {
    this.#reject?.(error);
  }

  /** Hands each piece of output to `isDone`, until it says so. Output that nobody reads is dropped. */
  read(isDone: (bytes: Buffer) => boolean) {
    return new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => this.fail(new Error("the output did not come")), PATIENCE_MS);
      const stop = () => {
        clearTimeout(timer);
        this.#reader = this.#reject = undefined;
      };
      this.#reject = (error) => {
        stop();
        reject(error);
      };
      this.#reader = (bytes) => {
        if (!isDone(bytes)) return;
        stop();
        resolve();
      };
    });
  }

  async readOnce() {
    const pieces: Buffer[] = [];
    await this.read((bytes) => pieces.push(bytes) > 0);
    return pieces[0];
  }

  readUntil(text: string) {
    let tail = "";
    return this.read((bytes) => {
      tail = tail.slice(-text.length) + bytes.toString("latin1");
      return tail.includes(text);
    });
  }

  /** Fails at the first byte that differs. */
  readExactly(expected: Buffer) {
    let offset = 0;
    return this.read((bytes) => {
      if (!bytes.equals(expected.subarray(offset, offset + bytes.length)))
        throw new Error(`the output is wrong within ${bytes.length} bytes of offset ${offset}`);
      offset += bytes.length;
      return offset === expected.length;
    });
  }
}

/** How one contender's terminals travel over a WebSocket. */
export interface Dialect {
  url: string;
  protocol?: string;
  headers?: Record<string, string>;
  /** The message that starts the terminal. */
  greeting?: string;
  encode(input: string): string | Buffer;
  /** Gives the output in a message, if it holds any. */
  decode(message: Buffer, isBinary: boolean, reply: (message: string) => void): Buffer | undefined;
}

/** Compression is not offered: on loopback it would only slow a server that accepts it. */
export function openSocket(scope: Scope, { url, protocol, headers, greeting }: Dialect) {
  const socket = new WebSocket(url, protocol, { headers, perMessageDeflate: false });
  scope.onClose(() => {
    const wasOpen = socket.readyState === WebSocket.OPEN;
    socket.terminate();
    return wasOpen && once(socket, "close");
  });
  return socket.on("open", () => greeting && socket.send(greeting));
}

export function connect(scope: Scope, dialect: Dialect, screen?: Terminal["screen"]) {
  const socket = openSocket(scope, dialect);
  const send = (message: string | Buffer) => socket.send(message);
  const terminal = new Terminal((text) => send(dialect.encode(text)), screen);
  socket
    .on("message", (message: Buffer, isBinary) => {
      const output = dialect.decode(message, isBinary, send);
      if (output) terminal.receive(output);
    })
    .on("error", (error) => terminal.fail(error))
    .on("close", (code) => terminal.fail(new Error(`the socket closed with ${code}`)));
  return terminal;
}

export async function whenReady(terminal: Terminal) {
  await terminal.readUntil(READY);
  return terminal;
}
