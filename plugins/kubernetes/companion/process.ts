import {
  AgentdError,
  deferred,
  type Exit,
  failAfter,
  type Health,
  type Launch,
  messageOf,
  type Process,
  type Sink,
  type StateFiles,
  within,
} from "agentd/plugin";
import { REQUEST_MS } from "../api.js";
import { Backoff } from "../backoff.js";
import { Channel, runIn } from "../channel.js";
import type { Cluster } from "../cluster.js";
import type { FollowedPod } from "../followed-pod.js";
import type { CompanionHandle } from "../handle.js";
import { Handshake } from "../handshake.js";
import { nameOf } from "../labels.js";
import { signalCommand } from "../launcher.js";
import { stateOf } from "../pod-state.js";
import { launchError } from "../start.js";
import { companionCommand, endCommand, launchLine } from "./scripts.js";

/** How long one sign of the end, the stream's or the pod's, waits for the other. */
const SETTLE_MS = 3000;
/** The exit code after SIGKILL, which every process gets when its container ends. */
const KILLED = 137;
const LOST = "the connection was lost, and a companion in a pod cannot be joined again";

interface Place {
  readonly cluster: Cluster;
  /** The parent's. */
  readonly pod: FollowedPod;
  readonly notes: StateFiles<CompanionHandle>;
  readonly keepaliveMs: number;
  readonly closing: AbortSignal;
}

/** Ends a companion's processes, as closing its stream would not. None is left in a pod that has ended. */
export async function endCompanion(
  cluster: Cluster,
  { session, parent }: CompanionHandle,
  leader: number | null,
): Promise<void> {
  const fault = await runIn(cluster, nameOf(parent), endCommand(session, leader)).catch(messageOf);
  if (fault === undefined) return;
  const pod = await cluster.readPod(nameOf(parent));
  if (pod && stateOf(pod).phase === "running") throw new Error(`its processes could not be ended: ${fault}`);
}

/** A terminal in another session's pod, which it never deletes. */
export class CompanionProcess implements Process {
  /** The cluster cannot attach to an exec a second time. */
  readonly capabilities = { persistence: false, resource_limits: false, network_policy: false };
  readonly details: Record<string, string>;
  readonly #handshake = new Handshake("new");
  readonly #begun = deferred<Error | undefined>();
  readonly #lettingGo = new AbortController();
  readonly #unwanted: AbortSignal;
  #channel: Channel | undefined;
  #over: Promise<void> | undefined;
  #hasExited = false;
  #isStopping = false;

  constructor(
    readonly handle: CompanionHandle,
    private readonly place: Place,
    private readonly sink: Sink,
  ) {
    this.details = { pod: place.pod.name, namespace: handle.namespace };
    this.#unwanted = AbortSignal.any([place.closing, this.#lettingGo.signal]);
  }

  /** A start that fails leaves nothing running, or else a note for the next daemon. */
  async start(launch: Launch): Promise<void> {
    const { cluster, pod, notes } = this.place;
    try {
      const outage = await pod.reread(cluster);
      if (outage) throw new Error(outage);
      if (pod.isOver || pod.state.phase !== "running")
        throw new AgentdError(
          "session_not_running",
          `the pod of session ${this.handle.parent} is not running`,
        );
      notes.write(launch.id, this.handle, { flush: true });
      this.#over = this.#follow(await this.#open(launch));
    } catch (error) {
      try {
        if (this.#handshake.pid !== null) await this.stop();
        notes.remove(launch.id);
      } catch (cause) {
        this.sink.log({ kind: "warning", text: `it may be running: ${messageOf(cause)}` });
      }
      await this.release();
      throw error;
    }
  }

  async write(bytes: Uint8Array): Promise<void> {
    if (!this.#channel) throw new Error("the connection to its pod is closed");
    await this.#channel.write(bytes);
  }

  resize(cols: number, rows: number): void {
    this.#channel?.resize({ cols, rows });
  }

  pause(): void {
    this.#channel?.holdBack(true);
  }

  resume(): void {
    this.#channel?.holdBack(false);
  }

  async signal(signal: NodeJS.Signals): Promise<void> {
    const { cluster, pod } = this.place;
    const leader = this.#leader;
    if (leader === null)
      throw new AgentdError("session_not_running", "the session's program is out of reach");
    const fault = await runIn(cluster, pod.name, signalCommand(signal, leader));
    if (fault !== undefined) throw new Error(fault);
  }

  async health(): Promise<Health> {
    const { state } = this.place.pod;
    if (this.#channel && state.phase === "running") return state.health;
    return { status: "unhealthy", detail: "its terminal has closed" };
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    this.resume();
    if (!this.place.pod.isOver) await endCompanion(this.place.cluster, this.handle, this.#leader);
    await within(SETTLE_MS, this.#over, () => undefined);
  }

  async release(): Promise<void> {
    this.#lettingGo.abort();
    this.place.pod.unfollow();
    if (this.#hasExited) this.place.notes.remove(this.handle.session);
  }

  /** Once the stream has closed, the pid may be another process's. */
  get #leader(): number | null {
    return this.#channel ? this.#handshake.pid : null;
  }

  async #open(launch: Launch): Promise<Channel> {
    const { cluster, pod, keepaliveMs } = this.place;
    const call = { command: companionCommand(launch), isTerminal: true, signal: this.#unwanted };
    const channel = await Channel.open(
      cluster,
      pod.name,
      (bytes, from) => this.#hear(bytes, from, launch),
      call,
    );
    this.#channel = channel;
    channel.keepAlive(keepaliveMs);
    channel.resize(launch);
    void channel.closed.then((fault) => {
      this.#channel = undefined;
      this.#begun.resolve(new Error(`sh did not start it in the pod: ${fault ?? "the stream ended"}`));
    });
    const error = await failAfter(REQUEST_MS, this.#begun.promise, "the pod's node did not answer");
    if (error) throw error;
    return channel;
  }

  #hear(bytes: Buffer, channel: Channel, launch: Launch): void {
    if (this.#unwanted.aborted) return;
    const { output, shouldAnswer, fault } = this.#handshake.hear(bytes);
    if (shouldAnswer && launch.abort.aborted) this.#begun.resolve(new Error("it was stopped as it started"));
    else if (shouldAnswer)
      channel.write(launchLine(launch)).catch((error: unknown) => channel.cut(messageOf(error)));
    if (output.length > 0) this.sink.output(output);
    if (fault) this.#begun.resolve(launchError(fault, launch));
    else if (this.#handshake.mayHaveBegun) this.#begun.resolve(undefined);
  }

  async #follow(channel: Channel): Promise<void> {
    const { pod } = this.place;
    const podEnded = Promise.allSettled([pod.reaches(["ended"], this.#unwanted)]);
    await Promise.race([channel.closed, podEnded]);
    // On a lost node the stream never closes.
    await within(SETTLE_MS, channel.closed, () => channel.cut("its pod has ended"));
    const fault = await channel.closed;
    const code = channel.exitCode ?? null;
    if (code === null) await this.#endUnreachable(fault ?? LOST);
    else if (code === KILLED && !this.#isStopping) await within(SETTLE_MS, podEnded, () => undefined);
    if (this.#unwanted.aborted) return;
    if (code === null) this.sink.gap();
    this.#hasExited = true;
    this.sink.exited(this.#exitWith(code));
  }

  /** A program that outlived its stream is beyond anybody's reach, so it is ended as soon as the cluster answers. */
  async #endUnreachable(fault: string): Promise<void> {
    const { cluster, pod } = this.place;
    const backoff = new Backoff();
    for (let outage = fault; !this.#unwanted.aborted && !pod.isOver; await backoff.pause(this.#unwanted)) {
      this.sink.disconnected(outage);
      try {
        await endCompanion(cluster, this.handle, null);
        await pod.reread(cluster);
        return;
      } catch (error) {
        outage = messageOf(error);
      }
    }
  }

  #exitWith(code: number | null): Exit {
    const { isOver, state } = this.place.pod;
    if (!isOver || (code !== null && code !== KILLED))
      return { code, signal: null, reason: code === null ? LOST : undefined };
    const cause = state.phase === "ended" && state.exit.reason ? `: ${state.exit.reason}` : "";
    return { code, signal: null, reason: `its pod ended with session ${this.handle.parent}${cause}` };
  }
}
