import type { Duplex } from "node:stream";
import { type Capabilities, KEYBOARD_SIGNALS, messageOf, type Size, within } from "agentd/plugin";
import { Attachment } from "./attachment.js";
import { readLog } from "./container-log.js";
import {
  awaitExit,
  type Container,
  containerOf,
  exitOf,
  inspectContainer,
  removeContainer,
} from "./container-state.js";
import { DockerProcess, type Services } from "./docker-process.js";
import { tolerate } from "./engine-error.js";
import type { ContainerHandle } from "./handle.js";
import type { ContainerNote } from "./notes.js";
import { OutputLedger } from "./output-ledger.js";
import { signalMember } from "./signals.js";

/** Detaching cannot be turned off, and its first key is held back. These bytes occur in no UTF-8 text. */
const DETACH_KEYS = "%C0,%FF,%C1,%FE,%F5,%FD,%F6,%FC";
/** Each signal, and how long it gets. An interactive shell ignores the first. */
const STOP_STEPS = [
  ["SIGTERM", 1000],
  ["SIGHUP", 2000],
  ["SIGKILL", 10_000],
] as const;

/** A session in a container of its own. */
export class ContainerProcess extends DockerProcess {
  readonly details: Record<string, string>;
  readonly capabilities: Partial<Capabilities>;
  protected readonly attachment: Attachment;
  readonly #ledger: OutputLedger;
  readonly #isTerminal: boolean;
  #note: ContainerNote | undefined;

  constructor(
    services: Services,
    readonly handle: ContainerHandle,
    { Name, Config, HostConfig }: Container,
    offset: number,
  ) {
    super(services, handle.container);
    const note = this.notes.read(handle.session);
    this.#note = note?.kind === "container" ? note : undefined;
    this.#isTerminal = Config.Tty;
    this.#ledger = new OutputLedger(this.sink, Config.Tty, offset, this.#note?.isInStep ?? false);
    this.attachment = new Attachment(Config.Tty, this.#ledger.output);
    this.details = { container: Name, image: Config.Image, attach_command: `docker attach ${Name}` };
    const isLimited = HostConfig.Memory || HostConfig.NanoCpus || HostConfig.PidsLimit;
    this.capabilities = isLimited ? {} : { resource_limits: false };
  }

  /** Attaches first, or the program's early output would be lost. */
  async start({ cols, rows }: Size): Promise<void> {
    const socket = await this.#attach();
    const closed = this.attachment.relay(socket);
    await this.engine.bytes(`POST /containers/${this.container}/start`);
    // Before API 1.42, an engine ignores the size that a container is created with.
    await this.resize(cols, rows);
    void this.#follow(closed);
  }

  /** Reports what was missed, and then the exit or the live output. Throws if the engine cannot say. */
  async rejoin(wasWatched = false): Promise<void> {
    const container = await containerOf(this.engine, this.handle);
    if (container?.State.Running && wasWatched) throw new Error("the connection to its container was cut");
    // Read before attaching, so that no byte can come both ways.
    const log = container && (await readLog(this.engine, container));
    if (this.isLetGo) return;
    if (!container?.State.Running) {
      this.#ledger.ended(log, wasWatched);
      return this.finish(exitOf(container));
    }

    const socket = await this.#attach();
    try {
      // An attach to a container that has just ended would wait for ever, for its next start.
      if (!(await inspectContainer(this.engine, this.container))?.State.Running || this.isLetGo) {
        socket.destroy();
        return await this.rejoin();
      }
      this.#amendNote({ isInStep: false });
    } catch (error) {
      socket.destroy();
      throw error;
    }
    this.#ledger.rejoined(log);
    const closed = this.attachment.relay(socket);
    await this.#askForRedraw();
    this.sink.connected();
    void this.#follow(closed);
  }

  async resize(cols: number, rows: number): Promise<void> {
    if (this.hasEnded) return;
    this.#amendNote({ cols, rows });
    await this.#setSize(cols, rows);
  }

  async signal(signal: NodeJS.Signals): Promise<void> {
    const target = { container: this.container, session: this.handle.session, user: "", leader: null };
    const isForJob = this.#isTerminal && KEYBOARD_SIGNALS.has(signal);
    if (isForJob && (await signalMember(this.engine, target, signal))) return;
    await this.engine
      .bytes(`POST /containers/${this.container}/kill?signal=${signal}`)
      .catch(tolerate(404, 409));
  }

  /** The program's children end with the container's first process. */
  async stop(): Promise<void> {
    for (const [signal, patience] of STOP_STEPS) {
      if (this.hasEnded) return;
      await this.signal(signal);
      await within(patience, this.over, () => undefined);
    }
    if (!this.hasEnded && !this.isLetGo) throw new Error("its container did not end, even on SIGKILL");
  }

  /** An ended container holds the exit status until now, when the core has stored it. */
  async release(): Promise<void> {
    this.letGo();
    if (!this.hasEnded) return;
    await removeContainer(this.engine, this.container);
    this.notes.remove(this.handle.session);
  }

  #attach(): Promise<Duplex> {
    return this.engine.hijack(
      `POST /containers/${this.container}/attach?stream=1&stdin=1&stdout=1&stderr=1&detachKeys=${DETACH_KEYS}`,
    );
  }

  async #follow(closed: Promise<void>): Promise<void> {
    await closed;
    await this.persist(async (isFirst) => {
      if (isFirst) await awaitExit(this.engine, this.container);
      await this.rejoin(isFirst);
    });
  }

  /** A change of size makes a line editor or a full-screen program draw again what the log lacked. */
  async #askForRedraw(): Promise<void> {
    if (!this.#note) return;
    try {
      await this.#setSize(this.#note.cols + 1, this.#note.rows);
      await this.#setSize(this.#note.cols, this.#note.rows);
    } catch (error) {
      this.sink.log({ kind: "warning", text: `the screen was not redrawn: ${messageOf(error)}` });
    }
  }

  /** A container that is just ending is refused with any of these. */
  async #setSize(cols: number, rows: number): Promise<void> {
    if (!this.#isTerminal) return;
    await this.engine
      .bytes(`POST /containers/${this.container}/resize?h=${rows}&w=${cols}`)
      .catch(tolerate(404, 409, 500));
  }

  #amendNote(changes: Size | { isInStep: false }): void {
    if (!this.#note) return;
    this.#note = { ...this.#note, ...changes };
    this.notes.write(this.handle.session, this.#note);
  }
}
