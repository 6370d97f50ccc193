import type { Socket } from "node:net";

/**
 * The protocol between the daemon and its host, on a private unix socket.
 *
 *   frame   u32 payload length, u8 kind, u32 channel, payload        (big-endian)
 *   kind    0 a JSON message    1 bytes: output from the host, input from the daemon
 *
 * A channel is one session, numbered by the daemon. The host speaks first, with `hello`. A host outlives
 * upgrades, so a daemon must speak every earlier version; each side ignores what it does not know.
 */
export const PROTOCOL = 1;

export interface Program {
  readonly command: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  readonly cols: number;
  readonly rows: number;
}

/** What the daemon can ask, and the `result` of the host's reply. */
export interface Requests {
  spawn: { ask: { session: string; program: Program; spillBytes: number }; result: { pid: number } };
  /** The reply follows the output held from `offset` on. `pid` is absent if there is no such session. */
  attach: { ask: { session: string; offset: number }; result: { pid?: number } };
  resize: { ask: { cols: number; rows: number }; result: object };
  /** Whether the program has yet to exit. The `exit` message may be waiting behind output. */
  status: { ask: object; result: { alive: boolean } };
  /** Closes the channel. A session whose exit has been sent is forgotten. */
  release: { ask: object; result: object };
  list: { ask: object; result: { sessions: string[] } };
}

export type Request = {
  [Type in keyof Requests]: { type: Type; id: number } & Requests[Type]["ask"];
}[keyof Requests];

export type ToHost = Request | { type: "pause" } | { type: "resume" } | { type: "ack"; offset: number };

export type FromHost =
  | { type: "hello"; protocol: number; pid: number }
  | { type: "reply"; id: number; result?: object; error?: string }
  /** One input frame has been taken by the program. */
  | { type: "written" }
  | { type: "gap"; lostBytes: number }
  | { type: "exit"; code: number | null; signal: string | null };

export interface FrameListener<Message> {
  message(channel: number, message: Message): void;
  bytes(channel: number, bytes: Buffer): void;
}

const HEAD_BYTES = 9;
const LARGEST_PAYLOAD = 64 * 1024 * 1024;
const [MESSAGE, BYTES] = [0, 1];

/** Gives false when the socket wants no more until it has drained. */
export function writeFrame(
  socket: Socket,
  channel: number,
  content: ToHost | FromHost | Uint8Array,
): boolean {
  const isBytes = content instanceof Uint8Array;
  const payload = isBytes ? content : Buffer.from(JSON.stringify(content));
  const head = Buffer.allocUnsafe(HEAD_BYTES);
  head.writeUInt32BE(payload.length, 0);
  head.writeUInt8(isBytes ? BYTES : MESSAGE, 4);
  head.writeUInt32BE(channel, 5);
  if (!socket.writable) return false;
  socket.cork();
  socket.write(head);
  socket.write(payload);
  socket.uncork();
  return !socket.writableNeedDrain;
}

/** Cuts a stream into frames. `push` throws if the stream is not this protocol. */
export class FrameReader<Message> {
  #pieces: Buffer[] = [];
  #length = 0;
  #needed = HEAD_BYTES;

  constructor(private readonly listener: FrameListener<Message>) {}

  push(chunk: Buffer): void {
    this.#pieces.push(chunk);
    this.#length += chunk.length;
    if (this.#length < this.#needed) return;

    let rest = this.#pieces.length === 1 ? chunk : Buffer.concat(this.#pieces, this.#length);
    for (;;) {
      this.#needed = HEAD_BYTES + (rest.length < HEAD_BYTES ? 0 : rest.readUInt32BE(0));
      if (this.#needed > LARGEST_PAYLOAD) throw new Error("a frame is impossibly large");
      if (rest.length < this.#needed) break;
      const [kind, channel, payload] = [
        rest[4],
        rest.readUInt32BE(5),
        rest.subarray(HEAD_BYTES, this.#needed),
      ];
      rest = rest.subarray(this.#needed);
      if (kind === BYTES) this.listener.bytes(channel, payload);
      else if (kind === MESSAGE) this.listener.message(channel, JSON.parse(payload.toString()));
    }
    this.#pieces = rest.length > 0 ? [rest] : [];
    this.#length = rest.length;
  }
}
