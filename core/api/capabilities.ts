import { AgentdError } from "./errors.js";

/** The capabilities' names, in the order in which tables show them. */
// biome-ignore format: a list
export const CAPABILITY_NAMES = [
  "terminal_streaming", "interactive", "health_check", "resource_limits", "network_policy", "persistence",
  "exit_status", "pipes",
] as const;

/** The name of a capability. */
export type Capability = (typeof CAPABILITY_NAMES)[number];

/** Every capability, as true or false. */
export type Capabilities = Record<Capability, boolean>;

/** What a backend promises by declaring each capability. */
export const CAPABILITIES: Readonly<Record<Capability, string>> = {
  terminal_streaming: "every output byte arrives in order, and the exit comes after the last one",
  interactive: "input reaches the process",
  health_check: "health reports what it observed",
  resource_limits: "memory, CPU and process limits are enforced",
  network_policy: "the requested isolation is enforced",
  persistence: "sessions outlive the daemon, and are found again",
  exit_status: "it knows the exit code or signal",
  pipes: "it can run a program without a terminal",
};

/** A value for each capability. */
export function byCapability<T>(valueFor: (name: Capability) => T): Record<Capability, T> {
  return Object.fromEntries(CAPABILITY_NAMES.map((name) => [name, valueFor(name)])) as Record<Capability, T>;
}

const ALTERNATIVES: Partial<Record<Capability, string>> = {
  terminal_streaming: "Read it with `agentd screen` (GET …/screen), or wait on it with `agentd wait`.",
  interactive: "Pass what the program needs as arguments or variables when you start it.",
};

/** Throws the 501 for a backend or session that lacks `capability`, which `purpose` needs. */
export function requireCapability(
  owner: { backend: string; capabilities: Capabilities },
  capability: Capability,
  purpose: string,
): void {
  if (owner.capabilities[capability]) return;
  throw new AgentdError(
    "capability_missing",
    `backend "${owner.backend}" cannot ${purpose}: it lacks ${capability}`,
    {
      hint: ALTERNATIVES[capability] ?? "`agentd info` shows which backends have it.",
    },
  );
}
