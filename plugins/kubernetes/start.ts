import { once } from "node:events";
import { AgentdError, type Launch, type Sink } from "agentd/plugin";
import { Backoff } from "./backoff.js";
import type { Cluster } from "./cluster.js";
import type { FollowedPod } from "./followed-pod.js";
import type { Heard } from "./handshake.js";
import { isolationOf, type Plan, podOf, SCHEDULING_GATE, secretOf } from "./objects.js";
import type { TerminalLink } from "./terminal-link.js";

const IN_THE_POD = "Paths are those of the image and the workspace, not of the daemon's machine.";

/** Creates a session's objects. Wherever this is cut short, deleting the pod removes them all. */
export async function createObjects(
  cluster: Cluster,
  plan: Plan,
  followed: FollowedPod,
  signal: AbortSignal,
): Promise<void> {
  const pod = await cluster.createPod(podOf(plan), signal);
  followed.update(pod);
  await cluster.createSecret(secretOf(plan, pod), signal);
  if (plan.launch.network === "isolated") await cluster.createNetworkPolicy(isolationOf(plan, pod), signal);
  await cluster.ungate(pod, SCHEDULING_GATE, signal);
}

/** Waits for the container to run, and reports each step on the way. */
export async function untilRunning(
  cluster: Cluster,
  pod: FollowedPod,
  sink: Sink,
  signal: AbortSignal,
): Promise<void> {
  const over = new AbortController();
  void keepReading(cluster, pod, over.signal);
  await reportSteps(pod, sink, signal).finally(() => over.abort());
}

/** A read that fails is no cause to fail the start: the watch may still work, and the start has its time limit. */
async function keepReading(cluster: Cluster, pod: FollowedPod, signal: AbortSignal): Promise<void> {
  const backoff = new Backoff();
  for (await backoff.pause(signal); !signal.aborted; await backoff.pause(signal)) await pod.reread(cluster);
}

async function reportSteps(pod: FollowedPod, sink: Sink, signal: AbortSignal): Promise<void> {
  for (let reported = ""; ; await pod.changes(signal)) {
    const { state } = pod;
    if (state.phase === "running") return;
    if (state.phase === "stuck") throw stuckStart(state.fault, state.reason);
    if (state.phase === "ended") throw failedStart(state.exit.reason ?? `it exited with ${state.exit.code}`);
    if (state.reason !== reported) sink.progress(state.reason);
    reported = state.reason;
  }
}

/** Waits for the launcher to become the program. */
export async function untilBegun(link: TerminalLink, launch: Launch, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const outcome = await Promise.race([
    link.begun.promise,
    link.over,
    once(signal, "abort").then(() => undefined),
  ]);
  signal.throwIfAborted();
  if (typeof outcome === "string") throw launchError(outcome, launch);
  if (outcome) throw failedStart(outcome.reason ?? `it exited with ${outcome.code}`);
}

export function launchError(fault: NonNullable<Heard["fault"]>, { cwd, command }: Launch): AgentdError {
  return fault === "no-folder"
    ? new AgentdError("folder_not_found", `the pod has no folder ${cwd}`, { hint: IN_THE_POD })
    : new AgentdError("program_not_found", `the pod has no program ${command[0]}`, { hint: IN_THE_POD });
}

/** An image that cannot be had is the request's mistake, under the codes that Docker's has. */
function stuckStart(fault: string, reason: string): AgentdError {
  if (fault === "ErrImageNeverPull") {
    return new AgentdError("image_not_found", `the pod's node does not have its image: ${reason}`, {
      hint: "Load it there, or change imagePullPolicy in the pod template.",
    });
  }
  if (!fault.includes("Image")) return failedStart(reason);
  return new AgentdError("pull_failed", `the pull of the pod's image failed: ${reason}`, {
    hint: "Check the name. If the registry needs a login, set imagePullSecrets in the pod template.",
  });
}

export function failedStart(reason: string): AgentdError {
  return new AgentdError("backend_unavailable", `the pod did not start: ${reason}`, {
    hint: "Check the image, which needs `sh`, and the workspace. `kubectl get events` may say more.",
  });
}
