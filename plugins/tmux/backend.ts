import { once } from "node:events";
import {
  type Availability,
  type Backend,
  checkLocalLaunch,
  type Found,
  type Json,
  type Launch,
  type SetupContext,
  type Sink,
} from "agentd/plugin";
import { type Handle, parseHandle } from "./handle.js";
import { Handover } from "./handover.js";
import type { Options } from "./options.js";
import { PaneLink } from "./pane-link.js";
import { listPanes } from "./panes.js";
import { TmuxProcess } from "./process.js";
import { TmuxServer } from "./server.js";

/** How long after its last session the server is expected to have exited. */
const TIDY_MS = 500;

/** Runs programs on this machine, each in its own session of a private tmux server. */
export class TmuxBackend implements Backend<TmuxProcess> {
  readonly local = true;
  readonly answersQueries = true;
  readonly name: string;
  readonly #server: TmuxServer;
  /** Those that are still starting too. */
  readonly #processes = new Map<string, TmuxProcess>();
  #tidy: NodeJS.Timeout | undefined;

  constructor(private readonly context: SetupContext<Options>) {
    this.name = context.name;
    this.#server = new TmuxServer(context);
    context.onClose(async () => {
      for (const { link } of this.#processes.values()) link.close();
      clearTimeout(this.#tidy);
      await this.#removeDeadSocket();
    });
  }

  find(id: string): TmuxProcess | undefined {
    return this.#processes.get(id);
  }

  probe(): Promise<Availability> {
    return this.#server.probe();
  }

  async start(launch: Launch, sink: Sink): Promise<TmuxProcess> {
    const { id: session, command } = launch;
    const cwd = await checkLocalLaunch(launch);
    const env = { ...launch.env, AGENTD_SESSION: session };
    const process = this.#track({ version: 1, session }, sink);
    const { link } = process;
    const handover = new Handover(this.context.socketPath(session));
    try {
      await handover.listen();
      const paneClosed = once(link, "exit");
      await link.create(launch, handover.paneCommand);
      // For the panes that people split off. The session's environment is its own, and not the server's.
      const variables = Object.entries(env).filter(([name]) => name !== "TERM");
      await Promise.all(
        variables.map((variable) => link.run(["set-environment", "-t", `=${session}`, "--", ...variable])),
      );
      await handover.assign({ session, command, cwd, env }, paneClosed);
      return process;
    } catch (error) {
      await process.discard();
      throw error;
    } finally {
      handover.close();
    }
  }

  async recover(stored: Json, sink: Sink): Promise<TmuxProcess | undefined> {
    const process = this.#track(parseHandle(stored), sink);
    let isFound = false;
    try {
      isFound = await process.link.attach();
      return isFound ? process : undefined;
    } finally {
      if (!isFound) process.link.close();
    }
  }

  async list(): Promise<Found[]> {
    const panes = await listPanes(this.#server);
    return panes.map(({ session }) => ({ id: session, handle: { version: 1, session } satisfies Handle }));
  }

  #track(handle: Handle, sink: Sink): TmuxProcess {
    const process = new TmuxProcess(handle, new PaneLink(handle.session, this.#server, sink), this.#server);
    this.#processes.set(handle.session, process);
    process.link.once("over", () => {
      if (this.find(handle.session) === process) this.#processes.delete(handle.session);
      clearTimeout(this.#tidy);
      this.#tidy = setTimeout(() => void this.#removeDeadSocket(), TIDY_MS).unref();
    });
    return process;
  }

  async #removeDeadSocket(): Promise<void> {
    try {
      await this.#server.removeDeadSocket(() => this.#processes.size === 0);
    } catch (err) {
      this.context.log.debug({ err }, "the tmux socket was not removed");
    }
  }
}
