import { deferred, messageOf, type Size, z } from "agentd/plugin";
import { WebSocket } from "ws";
import { REQUEST_MS, Refusal } from "./api.js";
import type { Cluster } from "./cluster.js";
import { CONTAINER } from "./pod.js";

/** The first byte of each message names its stream. */
const STREAM = { stdin: 0, stdout: 1, stderr: 2, status: 3, resize: 4 };
const PROTOCOLS = ["v5.channel.k8s.io", "v4.channel.k8s.io"];
/** What a terminal takes without its program reading. A ping behind more than this may simply be queued. */
const TERMINAL_QUEUE_BYTES = 4095;

const causeSchema = z.object({ reason: z.string().optional(), message: z.string().optional() });
const statusSchema = z.object({
  status: z.string(),
  message: z.string().optional(),
  details: z.object({ causes: z.array(causeSchema).optional() }).optional(),
});

interface Call {
  /** It goes into the URL, which the cluster logs, so it must hold no variable's value. */
  readonly command?: readonly string[];
  /** An attach always is. */
  readonly isTerminal?: boolean;
  readonly signal: AbortSignal;
}

/** An attach to a session's container, or a command that is run in it, over the WebSocket channel protocol. */
export class Channel {
  /** Resolves with undefined if the server said that the streams had ended well, and else with what went wrong. */
  readonly closed: Promise<string | undefined>;
  /** A command's, once it has closed, if the server gave one. */
  exitCode: number | undefined;
  readonly #status: Buffer[] = [];
  #fault = "the connection closed";
  #wasHeard = true;
  #bytesSincePong = 0;

  private constructor(
    private readonly socket: WebSocket,
    onOutput: (bytes: Buffer) => void,
  ) {
    socket.on("message", (message) => {
      this.#wasHeard = true;
      if (!Buffer.isBuffer(message) || message.length < 2) return;
      const [stream] = message;
      if (stream === STREAM.status) this.#status.push(message.subarray(1));
      else if (stream === STREAM.stdout || stream === STREAM.stderr) onOutput(message.subarray(1));
    });
    socket.on("pong", () => {
      this.#wasHeard = true;
      this.#bytesSincePong = 0;
    });
    socket.on("error", (error) => {
      this.#fault = error.message;
    });
    this.closed = new Promise((resolve) => socket.on("close", () => resolve(this.#outcome())));
  }

  /** With a command, runs it; without, attaches to the terminal. */
  static async open(
    cluster: Cluster,
    pod: string,
    onOutput: (bytes: Buffer, channel: Channel) => void,
    { command, isTerminal = !command, signal }: Call,
  ): Promise<Channel> {
    const streams = isTerminal ? ["stdin", "stdout", "tty"] : ["stdout", "stderr"];
    const query = new URLSearchParams({ container: CONTAINER });
    for (const stream of streams) query.set(stream, "true");
    for (const word of command ?? []) query.append("command", word);
    const path = cluster.pathOf(`pods/${pod}/${command ? "exec" : "attach"}?${query}`);
    const { agent, headers, auth } = await cluster.api.connectionOptions(signal);
    signal.throwIfAborted();

    const options = { agent, headers, auth, handshakeTimeout: REQUEST_MS, perMessageDeflate: false };
    const socket = new WebSocket(cluster.api.target.server.replace(/^http/, "ws") + path, PROTOCOLS, options);
    const channel: Channel = new Channel(socket, (bytes) => onOutput(bytes, channel));
    const cut = (): void => socket.terminate();
    signal.addEventListener("abort", cut);
    const opened = deferred<Channel>();
    socket
      .on("close", () => signal.removeEventListener("abort", cut))
      .on("open", () => opened.resolve(channel))
      .on("error", (cause) => opened.reject(cluster.api.unreachable(cause)))
      .on("unexpected-response", (_request, response) => {
        void Refusal.of(response).then(opened.reject, opened.reject).finally(cut);
      });
    return opened.promise;
  }

  /** Proxies cut an idle stream, and a dead one is otherwise never noticed. */
  keepAlive(everyMs: number): void {
    const timer = setInterval(() => {
      const isExcused = this.socket.isPaused || this.#bytesSincePong > TERMINAL_QUEUE_BYTES;
      if (!this.#wasHeard && !isExcused) return this.cut("the cluster stopped answering");
      this.#wasHeard = isExcused;
      // The kubelet's idle timer counts messages, and not pings.
      this.socket.send(Buffer.of(STREAM.stdin));
      this.socket.ping();
    }, everyMs);
    void this.closed.then(() => clearInterval(timer));
  }

  write(bytes: Uint8Array): Promise<void> {
    this.#bytesSincePong += bytes.length;
    return new Promise((resolve, reject) => {
      this.socket.send(Buffer.concat([Buffer.of(STREAM.stdin), bytes]), (error) =>
        error ? reject(error) : resolve(),
      );
    });
  }

  resize({ cols, rows }: Size): void {
    const size = Buffer.from(JSON.stringify({ Width: cols, Height: rows }));
    this.socket.send(Buffer.concat([Buffer.of(STREAM.resize), size]));
  }

  holdBack(isOn: boolean): void {
    if (isOn) this.socket.pause();
    else this.socket.resume();
  }

  cut(reason: string): void {
    this.#fault = reason;
    this.socket.terminate();
  }

  #outcome(): string | undefined {
    if (this.#status.length === 0) return this.#fault;
    try {
      const { status, message, details } = statusSchema.parse(
        JSON.parse(Buffer.concat(this.#status).toString()),
      );
      const code =
        status === "Success" ? "0" : details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
      if (code && /^\d+$/.test(code)) this.exitCode = Number(code);
      return status === "Success" ? undefined : (message ?? status);
    } catch (error) {
      return `the stream's status is unreadable: ${messageOf(error)}`;
    }
  }
}

/** Runs a command in a session's container. Gives what went wrong, or undefined if it succeeded. */
export async function runIn(
  cluster: Cluster,
  pod: string,
  command: readonly string[],
): Promise<string | undefined> {
  const said: Buffer[] = [];
  const call = { command, signal: AbortSignal.timeout(REQUEST_MS) };
  const fault = await (await Channel.open(cluster, pod, (bytes) => said.push(bytes), call)).closed;
  return fault === undefined ? undefined : Buffer.concat(said).toString().trim() || fault;
}
