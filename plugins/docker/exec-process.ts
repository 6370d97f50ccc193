import { AgentdError, deferred, type Exit, failAfter, type Size } from "agentd/plugin";
import { Attachment } from "./attachment.js";
import { awaitExit, type Container, containerOf, inspectContainer } from "./container-state.js";
import { DockerProcess, type Services } from "./docker-process.js";
import type { Engine } from "./engine.js";
import { tolerate } from "./engine-error.js";
import { inspectExec } from "./exec.js";
import type { ExecHandle } from "./handle.js";
import { endMembers, signalMember, type Target } from "./signals.js";

const NOT_FOUND = "no such program";
const FIRST_LINE_MS = 15_000;
/** The exit code after SIGKILL, which every process gets when its container's first one ends. */
const KILLED = 137;

/** Runs the command after a line with its pid: the engine gives only the pid outside the container. */
export const ANNOUNCER = [
  "sh",
  "-c",
  `command -v "$1" >/dev/null || { echo ${NOT_FOUND}; exit 127; }; echo $$; exec "$@"`,
  "sh",
];

async function targetOf(engine: Engine, handle: ExecHandle): Promise<Target> {
  const isRunning = (await inspectExec(engine, handle.exec))?.Running;
  return { ...handle, leader: isRunning ? handle.leader : null };
}

/** Closing the connection would leave it running. */
export async function endExec(engine: Engine, handle: ExecHandle): Promise<void> {
  await endMembers(engine, await targetOf(engine, handle));
}

/** The engine upgrades the connection before it starts an exec, so a failure comes as output. */
function startError(line: string, program: string): Error {
  if (line === NOT_FOUND)
    return new AgentdError("program_not_found", `the container has no program ${JSON.stringify(program)}`);
  if (line.includes("chdir")) return new AgentdError("folder_not_found", line);
  return new Error(`sh did not start in the container: ${line || "the connection closed"}`);
}

/** A terminal in a running container, which stays its owner's: it is never limited, stopped or removed. */
export class ExecProcess extends DockerProcess {
  /** The engine cannot attach to an exec a second time. */
  readonly capabilities = { persistence: false, resource_limits: false, network_policy: false };
  readonly details: Record<string, string>;
  /** Never stored, as it is not persistent. Its note finds it after a crash. */
  handle: ExecHandle;
  protected readonly attachment: Attachment;
  readonly #firstLine = deferred<string>();
  #unannounced: Buffer | undefined = Buffer.alloc(0);

  constructor(
    services: Services,
    handle: ExecHandle,
    { Name, Config }: Container,
    private readonly isTerminal: boolean,
  ) {
    super(services, handle.container);
    this.handle = handle;
    this.details = { container: Name, image: Config.Image };
    this.attachment = new Attachment(isTerminal, (bytes) => this.#output(bytes));
  }

  async start(program: string, { cols, rows }: Size): Promise<void> {
    const { session, exec } = this.handle;
    this.notes.write(session, this.handle);
    const socket = await this.engine.hijack(`POST /exec/${exec}/start`, {
      Detach: false,
      Tty: this.isTerminal,
    });
    const closed = this.attachment.relay(socket);
    const announced = Promise.race([this.#firstLine.promise, closed.then(() => "")]);
    const line = await failAfter(FIRST_LINE_MS, announced, "the program did not start");
    if (!/^\d+$/.test(line)) throw startError(line, program);
    this.handle = { ...this.handle, leader: Number(line) };
    this.notes.write(session, this.handle);
    await this.resize(cols, rows);
    void closed.then(() => this.persist((isFirst) => this.#conclude(isFirst)));
  }

  async resize(cols: number, rows: number): Promise<void> {
    if (!this.isTerminal) return;
    await this.engine
      .bytes(`POST /exec/${this.handle.exec}/resize?h=${rows}&w=${cols}`)
      .catch(tolerate(404, 409, 500));
  }

  async signal(signal: NodeJS.Signals): Promise<void> {
    const target = await targetOf(this.engine, this.handle);
    if (target.leader && !(await signalMember(this.engine, target, signal)))
      throw new Error("the container did not deliver it");
  }

  stop(): Promise<void> {
    return endExec(this.engine, this.handle);
  }

  async release(): Promise<void> {
    this.letGo();
    if (this.hasEnded) this.notes.remove(this.handle.session);
  }

  #output(bytes: Buffer): void {
    if (this.#unannounced) this.#readFirstLine(Buffer.concat([this.#unannounced, bytes]));
    else this.sink.output(bytes);
  }

  #readFirstLine(seen: Buffer): void {
    const end = seen.indexOf("\n");
    this.#unannounced = end < 0 ? seen : undefined;
    if (end < 0) return;
    const line = seen.subarray(0, end).toString().trim();
    this.#firstLine.resolve(line);
    if (/^\d+$/.test(line)) this.sink.output(seen.subarray(end + 1));
  }

  /** The connection has closed. A program that outlived it is beyond anybody's reach, and so is ended. */
  async #conclude(wasWatched: boolean): Promise<void> {
    const exec = await inspectExec(this.engine, this.handle.exec);
    if (exec?.Running && wasWatched) throw new Error("the connection to its container was cut");
    if (exec?.Running) await this.stop();
    if (!wasWatched) this.sink.gap();
    if (exec && !exec.Running) return this.finish(await this.#exitWith(exec.ExitCode ?? null));
    const reason = exec
      ? "the connection was lost, and a terminal in a running container cannot be joined again"
      : "its container was removed, or the engine restarted and no longer knows it";
    if (!exec && (await containerOf(this.engine, this.handle))) await this.stop();
    this.finish({ code: null, signal: null, reason });
  }

  async #exitWith(code: number | null): Promise<Exit> {
    if (code !== KILLED) return { code, signal: null };
    await awaitExit(this.engine, this.container);
    const isRunning = (await inspectContainer(this.engine, this.container))?.State.Running;
    return { code, signal: null, reason: isRunning ? undefined : "its container has stopped" };
  }
}
