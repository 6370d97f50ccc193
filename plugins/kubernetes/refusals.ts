import { AgentdError, type Launch } from "agentd/plugin";
import type { Workspace } from "./options.js";
import type { Template } from "./template.js";

/** Throws if a pod cannot give what the launch asks for. */
export function refuseImpossible(launch: Launch, template: Template, workspace: Workspace | undefined): void {
  const { limits, network } = launch;
  const missing = (message: string, hint: string): never => {
    throw new AgentdError("capability_missing", message, { hint });
  };
  if (limits.pids !== undefined)
    missing(
      "Kubernetes has no process limit for one pod",
      "Leave it out, and set podPidsLimit on the nodes.",
    );
  if (limits.cpus !== undefined && limits.cpus < 0.01)
    missing("Kubernetes cannot enforce a limit below 0.01 CPUs", "Ask for 0.01 or more.");
  if (network === "host")
    missing("a pod cannot share the daemon's network", 'Use the network "internet" or "isolated".');
  if (network === "isolated" && template.spec.hostNetwork)
    missing(
      "no NetworkPolicy binds a pod on its node's network",
      "Remove hostNetwork from the pod template.",
    );
  if (network === "isolated" && workspace && "git" in workspace) {
    throw new AgentdError("invalid_request", "an isolated pod cannot reach a Git server to clone from", {
      hint: "Use a volume claim as the workspace.",
    });
  }
  refuseOddNames(launch);
}

export function refuseOddNames({ env }: Launch): void {
  const odd = Object.keys(env).find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (odd !== undefined) {
    throw new AgentdError(
      "invalid_request",
      `the variable ${JSON.stringify(odd)} cannot be passed to a pod`,
      {
        hint: "The shell that starts the program keeps only names of letters, digits and _.",
      },
    );
  }
}
