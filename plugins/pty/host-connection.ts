import { connect, type Socket } from "node:net";
import { AgentdError, type Deferred, deferred, errnoOf, within } from "agentd/plugin";
import { FrameReader, type FromHost, PROTOCOL, type Requests, type ToHost, writeFrame } from "./protocol.js";

const HELLO_MS = 10_000;
/** More than the socket holds. A read that fills its buffer is repeated at once, ahead of any keystroke. */
const READ_BYTES = 512 * 1024;
/** No host is there, or it exited just now because it had nothing left. */
const NO_HOST = new Set(["ENOENT", "ECONNREFUSED", "ECONNRESET", "EPIPE"]);

/** What one session hears from its host. */
export interface ChannelListener {
  output(bytes: Buffer): void;
  message(message: Exclude<FromHost, { type: "hello" | "reply" }>): void;
  /** The connection ended without this daemon asking for it. */
  lost(): void;
}

/** The daemon's side of its connection to a host. */
export class HostConnection {
  readonly #socket: Socket;
  readonly #hello = deferred<number | undefined>();
  readonly #channels = new Map<number, ChannelListener>();
  readonly #requests = new Map<number, Deferred<object>>();
  #lastId = 0;

  private constructor(path: string) {
    const reader = new FrameReader<FromHost>({
      bytes: (channel, bytes) => this.#channels.get(channel)?.output(bytes),
      message: (channel, message) => this.#receive(channel, message),
    });
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    const callback = (length: number): boolean => {
      try {
        reader.push(buffer.subarray(0, length));
      } catch (cause) {
        socket.destroy(new Error("the pty host broke the protocol", { cause }));
      }
      return true;
    };
    const socket = connect({ path, onread: { buffer, callback } });
    this.#socket = socket;
    socket.on("error", (error) => NO_HOST.has(errnoOf(error) ?? "") || this.#hello.reject(error));
    socket.on("close", () => {
      this.#hello.resolve(undefined);
      for (const request of this.#requests.values())
        request.reject(new Error("the connection to the pty host closed"));
      for (const listener of [...this.#channels.values()]) listener.lost();
    });
  }

  /** Undefined if surely no host listens at `path`. A host of a newer protocol is sent nothing. */
  static async open(path: string): Promise<HostConnection | undefined> {
    const connection = new HostConnection(path);
    try {
      const protocol = await within(HELLO_MS, connection.#hello.promise, () => {
        throw new Error(`the pty host at ${path} does not answer`);
      });
      if (protocol === undefined) return undefined;
      if (protocol <= PROTOCOL) return connection;
      throw new AgentdError(
        "backend_unavailable",
        `its host speaks protocol ${protocol}, and this agentd only up to ${PROTOCOL}`,
        {
          hint: "A newer agentd started it, and its sessions are untouched. Upgrade agentd to reach them.",
        },
      );
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  get isOpen(): boolean {
    return !this.#socket.destroyed;
  }

  openChannel(listener: ChannelListener): number {
    this.#channels.set(++this.#lastId, listener);
    return this.#lastId;
  }

  closeChannel(channel: number): void {
    this.#channels.delete(channel);
  }

  send(channel: number, content: ToHost | Uint8Array): void {
    writeFrame(this.#socket, channel, content);
  }

  request<Type extends keyof Requests>(
    channel: number,
    type: Type,
    ask: Requests[Type]["ask"],
  ): Promise<Requests[Type]["result"]> {
    if (!this.isOpen) return Promise.reject(new Error("the connection to the pty host is closed"));
    const reply = deferred<object>();
    this.#requests.set(++this.#lastId, reply);
    this.send(channel, { ...ask, type, id: this.#lastId } as ToHost);
    return reply.promise as Promise<Requests[Type]["result"]>;
  }

  /** Leaves the host and its sessions running. */
  close(): void {
    this.#channels.clear();
    this.#socket.destroy();
  }

  #receive(channel: number, message: FromHost): void {
    if (message.type === "hello") this.#hello.resolve(message.protocol);
    else if (message.type === "reply") {
      const request = this.#requests.get(message.id);
      if (message.result) request?.resolve(message.result);
      else request?.reject(new Error(message.error));
      // Only now: if a malformed reply throws, the closing of the socket rejects the request.
      this.#requests.delete(message.id);
    } else this.#channels.get(channel)?.message(message);
  }
}
