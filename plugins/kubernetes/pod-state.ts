import type { Exit, Health } from "agentd/plugin";
import { CONTAINER, type ContainerStatus, type Pod } from "./pod.js";

/** What a pod's status means for its session. */
export type PodState =
  | { readonly phase: "pending"; readonly reason: string }
  /** It cannot start unless someone changes something. `fault` is the kubelet's word for why. */
  | { readonly phase: "stuck"; readonly reason: string; readonly fault: string }
  | { readonly phase: "running"; readonly health: Health; readonly node: string }
  | Ended;

/** A pod whose program is over. */
export interface Ended {
  readonly phase: "ended";
  readonly exit: Exit;
  /** By its node's clock, in milliseconds that are cut to whole seconds. */
  readonly finishedAt?: number;
  /** A signal ended it. If that was an eviction, only the pod's final phase brings the reason. */
  readonly mayBeExplained?: boolean;
}

const STUCK =
  /^(ErrImagePull|ImagePullBackOff|ErrImageNeverPull|InvalidImageName|Create\w+Error|RunContainerError)$/;
/** The kubelet tries again by itself after these, and usually succeeds. */
const PASSING = /timed out waiting|QPS exceeded|deadline exceeded/;

const explain = ({ reason, message }: { reason?: string; message?: string }): string =>
  [reason, message?.trim()].filter(Boolean).join(": ");

const endedBy = (reason: string): PodState => ({
  phase: "ended",
  exit: { code: null, signal: null, reason },
});

/** The state of a pod that no longer exists, given the last that was seen of it. */
export function stateOfDeleted(pod?: Pod): PodState {
  const state = pod && stateOf(pod);
  return state?.phase === "ended" ? state : endedBy((pod && disruptionOf(pod)) ?? "its pod was deleted");
}

export function stateOf(pod: Pod): PodState {
  const { phase, containerStatuses, initContainerStatuses } = pod.status;
  const container = containerStatuses.find(({ name }) => name === CONTAINER);
  const { running, terminated } = container?.state ?? {};
  const isFinal = phase === "Failed" || phase === "Succeeded";
  // For a container that it lost track of, the kubelet makes up the code 137.
  if (terminated && terminated.reason !== "ContainerStatusUnknown") {
    const reason = disruptionOf(pod) ?? causeOf(terminated);
    return {
      phase: "ended",
      exit: { code: terminated.exitCode, signal: null, reason },
      finishedAt: Date.parse(terminated.finishedAt ?? "") || undefined,
      mayBeExplained: terminated.exitCode > 128 && !reason && !isFinal,
    };
  }
  if (terminated || isFinal) {
    const reason = disruptionOf(pod) ?? failedStep(initContainerStatuses);
    return endedBy(reason ?? "its pod ended, and the cluster has no exit code");
  }
  if (running) return { phase: "running", health: healthOf(pod, container), node: pod.spec.nodeName ?? "" };
  return waitOf(pod);
}

function causeOf(terminated: { reason?: string; message?: string }): string | undefined {
  if (terminated.reason === "OOMKilled") return "it ran out of memory (OOMKilled)";
  return /^(Completed|Error|)$/.test(terminated.reason ?? "") ? undefined : explain(terminated);
}

/** Why the cluster, and not the program, ended the pod. */
function disruptionOf({ metadata, status }: Pod): string | undefined {
  const disruption = status.reason
    ? status
    : status.conditions.find(({ type, status }) => type === "DisruptionTarget" && status === "True");
  if (disruption) return `the cluster ended its pod (${explain(disruption)})`;
  return metadata.deletionTimestamp ? "its pod was deleted" : undefined;
}

function failedStep(steps: readonly ContainerStatus[]): string | undefined {
  const step = steps.find(({ state }) => state.terminated?.exitCode);
  return step?.state.terminated && `its ${step.name} step failed (${explain(step.state.terminated)})`;
}

function healthOf({ status }: Pod, container: ContainerStatus | undefined): Health {
  // When a node stops answering, only this condition changes: the container's status stays as it last was.
  const unready = status.conditions.find(({ type, status }) => type === "Ready" && status !== "True");
  if (container?.ready && !unready) return { status: "healthy" };
  return { status: "unhealthy", detail: explain(unready ?? {}) || "the pod is not ready" };
}

function waitOf({ spec, status }: Pod): PodState {
  const pending = (reason: string): PodState => ({ phase: "pending", reason });
  const unplaced = status.conditions.find(
    ({ type, status }) => type === "PodScheduled" && status === "False",
  );
  if (unplaced && unplaced.reason !== "SchedulingGated")
    return pending(`waiting for a node (${explain(unplaced)})`);
  if (!spec.nodeName) return pending("waiting for a node");

  const waits = [...status.initContainerStatuses, ...status.containerStatuses].flatMap(
    ({ state }) => state.waiting ?? [],
  );
  const fault = waits.find(({ reason = "" }) => STUCK.test(reason));
  if (fault && PASSING.test(fault.message ?? "")) return pending(explain(fault));
  if (fault?.reason) return { phase: "stuck", reason: explain(fault), fault: fault.reason };
  const step = status.initContainerStatuses.find(({ state }) => state.running);
  return pending(step ? `running its ${step.name} step` : `pulling and starting on ${spec.nodeName}`);
}
