import { join } from "node:path";
import {
  type Availability,
  type Backend,
  type Found,
  instanceIdIn,
  type Json,
  type Launch,
  type SetupContext,
  type Sink,
  StateFiles,
  unavailableBy,
  z,
} from "agentd/plugin";
import { ContainerProcess } from "./container-process.js";
import { LABELS, nameOf, startContainer } from "./container-start.js";
import { containerOf } from "./container-state.js";
import type { Services } from "./docker-process.js";
import { Engine } from "./engine.js";
import { type ExecProcess, endExec } from "./exec-process.js";
import { startCompanion, startExec } from "./exec-start.js";
import { type ContainerHandle, parseHandle } from "./handle.js";
import { type Notes, noteSchema } from "./notes.js";
import { type Options, sessionOptionsSchema, withPathsFrom } from "./options.js";
import type { Order } from "./order.js";

type AnyProcess = ContainerProcess | ExecProcess;

const listSchema = z.array(
  z.object({ Id: z.string(), Names: z.array(z.string()), Labels: z.record(z.string(), z.string()) }),
);

/** Runs each session in a container of its own, or in one that is already running. */
export class DockerBackend implements Backend<AnyProcess> {
  readonly sessionOptions = sessionOptionsSchema;
  readonly opensCompanions = true;
  readonly name: string;
  readonly options: Options;
  readonly engine: Engine;
  readonly #notes: Notes;
  /** Labels this instance's containers. */
  readonly #owner: string;
  readonly #processes = new Map<string, AnyProcess>();

  constructor({ name, options, configDir, stateDir, log, onClose }: SetupContext<Options>) {
    this.name = name;
    this.options = withPathsFrom(configDir, options);
    this.engine = new Engine(options.host);
    this.#notes = new StateFiles(join(stateDir, "sessions"), noteSchema, log);
    this.#owner = instanceIdIn(stateDir);
    onClose(() => {
      for (const process of this.#processes.values()) process.letGo();
    });
  }

  find(id: string): AnyProcess | undefined {
    return this.#processes.get(id);
  }

  async probe(): Promise<Availability> {
    try {
      const { product, version, address } = await this.engine.greet();
      return { available: true, detail: `${product} ${version} at ${address}` };
    } catch (error) {
      return unavailableBy(error, "Check DOCKER_HOST, or the plugin's `host` option.");
    }
  }

  async start(launch: Launch, sink: Sink): Promise<AnyProcess> {
    const wanted = sessionOptionsSchema.parse(launch.options ?? {});
    const warn = (text: string): void => sink.log({ kind: "warning", text });
    const order: Order = { launch, options: this.options, wanted, warn };
    const services = this.#services(sink);
    if (launch.parent !== undefined)
      return this.#keep(await startCompanion(services, order, parseHandle(launch.parent)));
    return this.#keep(
      await (wanted.container
        ? startExec(services, order, wanted.container)
        : startContainer(services, order, this.#owner)),
    );
  }

  async recover(stored: Json, sink: Sink, offset: number): Promise<AnyProcess | undefined> {
    const handle = parseHandle(stored);
    const container = await containerOf(this.engine, handle);
    if (container && handle.kind === "container") {
      const process = new ContainerProcess(this.#services(sink), handle, container, offset);
      await process.rejoin();
      return this.#keep(process);
    }
    if (container && handle.kind === "exec") await endExec(this.engine, handle);
    this.#notes.remove(handle.session);
    return undefined;
  }

  async list(): Promise<Found[]> {
    const filters = encodeURIComponent(JSON.stringify({ label: [`${LABELS.owner}=${this.#owner}`] }));
    const containers = await this.engine.json(`GET /containers/json?all=1&filters=${filters}`, listSchema);
    const { address: engine } = await this.engine.identity();
    const own = containers.flatMap(({ Id: container, Names, Labels }): ContainerHandle[] => {
      const session = Labels[LABELS.session];
      // `docker commit` puts the labels into an image, and so on each container that anybody runs from it.
      if (!session || !Names.includes(`/${nameOf(session)}`)) return [];
      return [{ version: 1, kind: "container", session, engine, container }];
    });
    const execs = this.#notes.values().filter((note) => note.kind === "exec");
    return [...own, ...execs].map((handle) => ({ id: handle.session, handle }));
  }

  #services(sink: Sink): Services {
    return { engine: this.engine, notes: this.#notes, sink };
  }

  #keep(process: AnyProcess): AnyProcess {
    const { session } = process.handle;
    this.#processes.set(session, process);
    void process.over.then(() => this.find(session) === process && this.#processes.delete(session));
    return process;
  }
}
