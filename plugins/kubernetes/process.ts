import { AgentdError, type Health, type Process, type Sink, within } from "agentd/plugin";
import { runIn } from "./channel.js";
import type { Handle } from "./handle.js";
import { signalCommand } from "./launcher.js";
import { CONTAINER } from "./pod.js";
import type { Removal } from "./removal.js";
import { type Place, TerminalLink } from "./terminal-link.js";

/** A pod on a lost node stays until the cluster gives up on that node. Its deletion is on record by then. */
const STOP_MS = 10_000;

/** A session's program, in its pod. */
export class PodProcess implements Process {
  readonly link: TerminalLink;

  constructor(
    private readonly session: string,
    private readonly place: Place,
    private readonly removal: Removal,
    sink: Sink,
  ) {
    this.link = new TerminalLink(place, sink);
  }

  get handle(): Handle {
    const { server, namespace } = this.place.cluster.api.target;
    return { version: 1, server, namespace, session: this.session, pid: this.place.handshake.pid };
  }

  get details(): Record<string, string> {
    const { name, state } = this.place.pod;
    const { namespace } = this.handle;
    return {
      pod: name,
      namespace,
      ...(state.phase === "running" && { node: state.node }),
      attach_command: `kubectl attach -it -n ${namespace} ${name} -c ${CONTAINER}`,
    };
  }

  write(bytes: Uint8Array): Promise<void> {
    return this.link.write(bytes);
  }

  resize(cols: number, rows: number): void {
    this.link.resize({ cols, rows });
  }

  pause(): void {
    this.link.holdBack(true);
  }

  resume(): void {
    this.link.holdBack(false);
  }

  async signal(signal: NodeJS.Signals): Promise<void> {
    const { cluster, pod, handshake } = this.place;
    if (handshake.pid === null) {
      throw new AgentdError(
        "capability_missing",
        "the program's process id was lost with the daemon's records",
        {
          hint: "Send it keys, or stop the session.",
        },
      );
    }
    const fault = await runIn(cluster, pod.name, signalCommand(signal, handshake.pid));
    if (fault === undefined) return;
    // A signal that ends the program ends its container, and with it the command that sent the signal.
    if ((await within(STOP_MS / 2, this.link.over, () => undefined)) === undefined) throw new Error(fault);
  }

  async health(): Promise<Health> {
    const { state } = this.place.pod;
    if (state.phase === "ended") return { status: "unhealthy", detail: state.exit.reason ?? "it has ended" };
    if (state.phase !== "running") return { status: "starting", detail: state.reason };
    const { outage } = this.link;
    return outage && state.health.status === "healthy" ? { status: "unknown", detail: outage } : state.health;
  }

  /** Closing an attach leaves the program running; only deleting the pod ends it. */
  async stop(): Promise<void> {
    await this.place.cluster.deletePod(this.place.pod.name);
    await within(STOP_MS, this.link.over, () => undefined);
  }

  /** An ended pod is the only record of its exit, so it stays until the core has stored that. */
  async release(): Promise<void> {
    this.link.close();
    if (this.link.hasExited) await this.removal.remove(this.place.cluster, this.place.pod.name);
  }
}
