import { join } from "node:path";
import {
  type Availability,
  type Backend,
  type Found,
  instanceIdIn,
  isAgentdError,
  type Json,
  type Launch,
  type SetupContext,
  type Sink,
  StateFiles,
  unavailableBy,
} from "agentd/plugin";
import { Api } from "./api.js";
import { Cluster } from "./cluster.js";
import { CompanionProcess, endCompanion } from "./companion/process.js";
import { Credentials, type Target } from "./credentials.js";
import { type CompanionHandle, companionHandleSchema, type Handle, parseHandle } from "./handle.js";
import { Handshake, UNSTARTED } from "./handshake.js";
import { nameOf, SESSION_LABEL } from "./labels.js";
import type { Plan } from "./objects.js";
import { type Options, sessionOptionsSchema } from "./options.js";
import { PodWatch } from "./pod-watch.js";
import { PodProcess } from "./process.js";
import { refuseImpossible, refuseOddNames } from "./refusals.js";
import { Removal } from "./removal.js";
import { createObjects, failedStart, untilBegun, untilRunning } from "./start.js";
import { readTemplate } from "./template.js";
import type { Place } from "./terminal-link.js";

/** Below the core's limit on a probe, so that a silent cluster is reported with its fix. */
const PROBE_MS = 10_000;

type Address = Pick<Target, "server" | "namespace">;
const describe = ({ server, namespace }: Address): string => `namespace ${namespace} at ${server}`;

/** Runs each session in a pod of its own, and a companion in its parent's. */
export class KubernetesBackend implements Backend<PodProcess | CompanionProcess> {
  readonly sessionOptions = sessionOptionsSchema;
  readonly opensCompanions = true;
  /** The companions that may be running. The cluster keeps no record of an exec for the next daemon. */
  readonly #notes: StateFiles<CompanionHandle>;
  readonly #credentials: Credentials;
  readonly #processes = new Set<PodProcess>();
  readonly #closing = new AbortController();
  readonly #removal: Removal;
  #connection: { cluster: Cluster; watch: PodWatch } | undefined;

  constructor(private readonly context: SetupContext<Options>) {
    this.#credentials = new Credentials(context.options);
    this.#notes = new StateFiles(join(context.stateDir, "companions"), companionHandleSchema, context.log);
    this.#removal = new Removal(context.log, this.#closing.signal);
    context.onClose(() => {
      this.#closing.abort();
      this.#connection?.watch.close();
      for (const { link } of this.#processes) link.close();
    });
  }

  async probe(): Promise<Availability> {
    try {
      const { cluster } = await this.#connect();
      await readTemplate(this.context.options.podTemplate);
      await cluster.listPods(AbortSignal.timeout(PROBE_MS));
      return { available: true, detail: describe(cluster.api.target) };
    } catch (error) {
      return unavailableBy(error);
    }
  }

  start(launch: Launch, sink: Sink): Promise<PodProcess | CompanionProcess> {
    return launch.parent === undefined
      ? this.#startPod(launch, sink)
      : this.#startCompanion(launch, launch.parent, sink);
  }

  async #startCompanion(launch: Launch, stored: Json, sink: Sink): Promise<CompanionProcess> {
    refuseOddNames(launch);
    const { server, namespace, session: parent } = parseHandle(stored);
    const handle: CompanionHandle = { version: 1, server, namespace, session: launch.id, parent };
    const { cluster, watch } = await this.#connectTo(handle);
    const pod = watch.follow(nameOf(parent));
    const { keepaliveMs } = this.context.options;
    const place = { cluster, pod, keepaliveMs, notes: this.#notes, closing: this.#closing.signal };
    const process = new CompanionProcess(handle, place, sink);
    await process.start(launch);
    return process;
  }

  async #startPod(launch: Launch, sink: Sink): Promise<PodProcess> {
    const { options } = this.context;
    const { image = options.image, workspace = options.workspace } = sessionOptionsSchema.parse(
      launch.options,
    );
    const template = await readTemplate(options.podTemplate);
    refuseImpossible(launch, template, workspace);
    const { cluster, watch } = await this.#connect();
    const plan: Plan = {
      launch,
      owner: cluster.owner,
      template,
      image,
      workspace,
      gitImage: options.gitImage,
    };

    const pod = watch.follow(nameOf(launch.id));
    const late = AbortSignal.timeout(options.startTimeoutMs);
    const signal = AbortSignal.any([launch.abort, late, this.#closing.signal]);
    let process: PodProcess | undefined;
    try {
      await createObjects(cluster, plan, pod, signal);
      await untilRunning(cluster, pod, sink, signal);
      process = this.#track(launch.id, { cluster, pod, handshake: new Handshake("new"), size: launch }, sink);
      await untilBegun(process.link, launch, signal);
      return process;
    } catch (error) {
      process?.link.close();
      pod.unfollow();
      const waitedFor = process?.link.outage ?? ("reason" in pod.state ? pod.state.reason : "attaching");
      const isLate = late.aborted && !isAgentdError(error);
      // Even a creation that seemed to fail may have been stored.
      await this.#removal.remove(cluster, pod.name);
      throw isLate ? failedStart(`after ${options.startTimeoutMs / 1000} s, ${waitedFor}`) : error;
    }
  }

  async recover(stored: Json, sink: Sink): Promise<PodProcess | undefined> {
    const handle = parseHandle(stored);
    const { cluster, watch } = await this.#connectTo(handle);
    if ("parent" in handle) {
      await endCompanion(cluster, handle, null);
      this.#notes.remove(handle.session);
      return undefined;
    }

    const pod = watch.follow(nameOf(handle.session));
    let process: PodProcess | undefined;
    try {
      const found = await cluster.readPod(pod.name);
      if (!found) return undefined;
      pod.update(found);
      const handshake = new Handshake("found", handle.pid);
      if (handshake.phase === "orphan" && !pod.isOver && pod.state.phase !== "running") {
        await cluster.deletePod(pod.name);
        sink.exited(UNSTARTED);
        return undefined;
      }
      process = this.#track(handle.session, { cluster, pod, handshake }, sink);
      await process.link.tried.promise;
      return process;
    } finally {
      if (!process) pod.unfollow();
    }
  }

  async list(): Promise<Found[]> {
    const { cluster } = await this.#connect();
    const { server, namespace } = cluster.api.target;
    const pods = (await cluster.listPods()).items.flatMap(({ metadata }) => {
      const session = metadata.labels[SESSION_LABEL];
      // A copy of a pod, as `kubectl debug` makes, can have its labels.
      if (!session || metadata.name !== nameOf(session)) return [];
      return { id: session, handle: { version: 1, server, namespace, session, pid: null } satisfies Handle };
    });
    return [...pods, ...this.#notes.values().map((handle) => ({ id: handle.session, handle }))];
  }

  /** That another cluster has no such pod says nothing about this one. */
  async #connectTo(wanted: Address): Promise<{ cluster: Cluster; watch: PodWatch }> {
    const connection = await this.#connect();
    const used = describe(connection.cluster.api.target);
    if (describe(wanted) !== used)
      throw new Error(`its pod is in ${describe(wanted)}, and the plugin now uses ${used}`);
    return connection;
  }

  /** Takes up renewed credentials at once, but another cluster only when no session is in this one. */
  async #connect(): Promise<{ cluster: Cluster; watch: PodWatch }> {
    const target = await this.#credentials.load();
    const held = this.#connection;
    if (held && describe(held.cluster.api.target) === describe(target)) held.cluster.api.target = target;
    if (held && (held.cluster.api.target === target || !held.watch.isIdle)) return held;
    held?.watch.close();
    const cluster = new Cluster(new Api(target), instanceIdIn(this.context.stateDir));
    this.#connection = { cluster, watch: new PodWatch(cluster, this.context.log) };
    return this.#connection;
  }

  #track(session: string, place: Omit<Place, "keepaliveMs">, sink: Sink): PodProcess {
    this.#closing.signal.throwIfAborted();
    const { keepaliveMs } = this.context.options;
    const process = new PodProcess(session, { ...place, keepaliveMs }, this.#removal, sink);
    this.#processes.add(process);
    void process.link.over.then(() => this.#processes.delete(process));
    return process;
  }
}
