import { AgentdError } from "agentd/plugin";
import type { PseudoTtyOptions } from "ssh2";
import type { Options } from "../options.js";
import { type Channel, Connection } from "./connection.js";
import type { Login } from "./dial.js";

/** How long work may take before the link is doubted. */
const DOUBT_MS = 500;

/** The connections to one host. Channels share one until it is full. */
export class Pool {
  readonly #closing = new AbortController();
  #connections: Connection[] = [];
  /** One at a time, as sshd drops some of the connections that are logging in at once. */
  #dialling: Promise<void> | undefined;

  constructor(
    private readonly dial: (closing: AbortSignal) => Promise<Login>,
    private readonly options: Options,
  ) {}

  get isClosed(): boolean {
    return this.#closing.signal.aborted;
  }

  get load(): { connections: number; channels: number } {
    const live = this.#live();
    return { connections: live.length, channels: live.reduce((sum, { channels }) => sum + channels, 0) };
  }

  /** Throws, with the cause and the fix, unless a connection answers or one can be made. */
  async reach(): Promise<void> {
    await this.confirm();
    if (this.#live().length === 0) await this.#grow();
  }

  /** Drops the connections that have stalled, which keepalive takes half a minute to find. */
  async confirm(): Promise<void> {
    await Promise.all(this.#live().map((connection) => connection.confirm()));
  }

  /** Lets `work` take as long as it needs, while the host goes on answering. */
  watch<T>(work: Promise<T>): Promise<T> {
    const timer = setInterval(() => void this.confirm(), DOUBT_MS).unref();
    return work.finally(() => clearInterval(timer));
  }

  /** Has the login shell run `command`. */
  async open(command: string, pty?: PseudoTtyOptions): Promise<Channel> {
    for (;;) {
      const connection = this.#live().find(({ hasRoom }) => hasRoom);
      if (!connection) {
        await this.#grow();
        continue;
      }
      const channel = await connection.open(command, pty);
      if (channel) return channel;
      if (connection.channels > 0) continue;
      connection.end();
      if (connection.hasServed) continue;
      throw new AgentdError("backend_unavailable", "the host lets the user log in, but not run a command", {
        hint: "Check MaxSessions in its sshd_config.",
      });
    }
  }

  close(): void {
    this.#closing.abort(new Error("the ssh plugin has closed"));
    for (const connection of this.#live()) connection.end();
  }

  #live(): Connection[] {
    this.#connections = this.#connections.filter(({ hasEnded }) => !hasEnded);
    return this.#connections;
  }

  #grow(): Promise<void> {
    const { channelsPerConnection, idleTimeoutMs } = this.options;
    this.#dialling ??= this.dial(this.#closing.signal)
      .then((login) => {
        this.#connections.push(new Connection(login, channelsPerConnection, idleTimeoutMs));
        if (this.isClosed) this.close();
      })
      .finally(() => {
        this.#dialling = undefined;
      });
    return this.#dialling;
  }
}
