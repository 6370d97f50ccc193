import type { Socket } from "node:net";
import {
  FrameReader,
  type FromHost,
  PROTOCOL,
  type Request,
  type ToHost,
  UNREPORTED_INPUT,
  writeFrame,
} from "../protocol.js";
import { Backlog } from "./backlog.js";
import type { Spawn } from "./child.js";
import { HostedSession, type Outlet } from "./hosted-session.js";

/** Whatever waits here is ahead of another session's echo. */
const MOST_BUFFERED = 64 * 1024;
/** A daemon that reads nothing for this long is frozen, and no program should wait for it. */
const STALL_MS = 5000;

export interface HostState {
  readonly sessions: Map<string, HostedSession>;
  readonly spawn: Spawn;
  readonly folder: string;
}

interface Channel {
  readonly id: string;
  readonly session: HostedSession;
  readonly outlet: Outlet;
  /** Input that the program has taken, and the daemon has not been told of. */
  unreported: { frames: number; bytes: number };
}

/** The host's side of one daemon's connection. */
export class DaemonLink {
  readonly #channels = new Map<number, Channel>();
  #isStalled = false;
  #stall: NodeJS.Timeout | undefined;

  constructor(
    private readonly socket: Socket,
    private readonly host: HostState,
  ) {
    const reader = new FrameReader<ToHost>({
      message: (number, message) => this.#receive(number, message),
      bytes: (number, bytes) => this.#write(number, bytes),
    });
    socket.on("data", (chunk: Buffer) => {
      try {
        reader.push(chunk);
      } catch (error) {
        socket.destroy(new Error("the daemon broke the protocol", { cause: error }));
      }
    });
    socket.on("drain", () => this.#setStalled(false));
    socket.on("error", (error) => error.cause && console.error(error));
    socket.on("close", () => {
      clearTimeout(this.#stall);
      for (const { session, outlet } of this.#channels.values()) session.detach(outlet);
    });
    this.#send(0, { type: "hello", protocol: PROTOCOL, pid: process.pid });
  }

  #send(channel: number, content: FromHost | Uint8Array): void {
    writeFrame(this.socket, channel, content);
    if (this.#isFull) this.#stall ??= setTimeout(() => this.#setStalled(true), STALL_MS);
  }

  #write(number: number, input: Buffer): void {
    const channel = this.#channels.get(number);
    if (!channel) {
      this.#send(number, { type: "written" });
      return;
    }
    channel.session.child.write(input, () => {
      const [frames, bytes] = [channel.unreported.frames + 1, channel.unreported.bytes + input.length];
      const isDue = bytes >= UNREPORTED_INPUT;
      channel.unreported = isDue ? { frames: 0, bytes: 0 } : { frames, bytes };
      if (isDue) this.#send(number, { type: "written", frames });
    });
  }

  get #isFull(): boolean {
    return this.socket.writableLength >= MOST_BUFFERED || !this.socket.writable;
  }

  #setStalled(isStalled: boolean): void {
    const wasFull = this.#stall !== undefined;
    this.#isStalled = isStalled;
    clearTimeout(this.#stall);
    if (!isStalled) this.#stall = undefined;
    if (!wasFull) return;
    for (const [number, channel] of [...this.#channels]) {
      const wasServed = !this.#isFull;
      channel.session.pump();
      // Whoever filled the socket goes to the back, so that a flood cannot starve the others.
      if (wasServed && this.#isFull && this.#channels.delete(number)) this.#channels.set(number, channel);
    }
  }

  #receive(number: number, message: ToHost): void {
    const session = this.#channels.get(number)?.session;
    if (message.type === "ack" && !Number.isInteger(message.offset)) throw new Error("an ack has no offset");
    if (message.type === "ack") session?.backlog.drop(message.offset);
    else if (message.type === "pause" || message.type === "resume")
      session?.setPaused(message.type === "pause");
    else if (message.id !== undefined) {
      try {
        this.#answer(number, message, (result) =>
          this.#send(number, { type: "reply", id: message.id, result }),
        );
      } catch (error) {
        this.#send(number, { type: "reply", id: message.id, error: Object(error).message });
      }
    }
  }

  #answer(number: number, request: Request, reply: (result: object) => void): void {
    const { sessions, spawn, folder } = this.host;
    const channel = this.#channels.get(number);
    switch (request.type) {
      case "spawn":
        if (sessions.has(request.session)) throw new Error(`session ${request.session} exists`);
        sessions.set(
          request.session,
          new HostedSession(spawn, request.program, new Backlog(folder, request.spillBytes)),
        );
        this.#attach(number, request.session, 0, reply);
        return;
      case "attach":
        this.#attach(number, request.session, request.offset, reply);
        return;
      case "resize":
        channel?.session.child.resize(request.cols, request.rows);
        reply({});
        return;
      case "status":
        reply({ alive: channel?.session.isAlive ?? false });
        return;
      case "release":
        this.#channels.delete(number);
        if (channel?.session.detach(channel.outlet)) {
          channel.session.backlog.drop(Number.POSITIVE_INFINITY);
          sessions.delete(channel.id);
        }
        reply({});
        return;
      case "list":
        reply({ sessions: [...sessions.keys()] });
        return;
      default:
        throw new Error("this host is older than the daemon, and does not know the request");
    }
  }

  #attach(number: number, id: string, offset: number, reply: (result: object) => void): void {
    const session = this.host.sessions.get(id);
    if (!session) {
      reply({});
      return;
    }
    const link = this;
    const outlet: Outlet = {
      send: (content) => this.#send(number, content),
      get isFull() {
        return link.#isFull;
      },
      get isStalled() {
        return link.#isStalled;
      },
    };
    const former = this.#channels.get(number);
    former?.session.detach(former.outlet);
    this.#channels.set(number, { id, session, outlet, unreported: { frames: 0, bytes: 0 } });
    session.attach(outlet, offset, () => reply({ pid: session.child.pid }));
  }
}
