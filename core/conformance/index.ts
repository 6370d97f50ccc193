/** `agentd/conformance`: tests that a backend does what its capabilities promise. */

import { byCapability, type Capabilities, type Capability } from "../api/capabilities.js";
import { isAgentdError, messageOf } from "../api/errors.js";
import { refusalOf } from "../api/validation.js";
import { assertPlugin, declaredCapabilities } from "../plugin/contract-check.js";
import { checkOptions } from "../plugin/instance.js";
import type { Plugin } from "../plugin/plugin.js";
import { type Check, NotApplicable } from "./check.js";
import { BASICS } from "./checks/basics.js";
import { COMPANIONS } from "./checks/companions.js";
import { CONFINEMENT } from "./checks/confinement.js";
import { PERSISTENCE } from "./checks/persistence.js";
import { STREAMS } from "./checks/streams.js";
import { type ConformanceOptions, Subject } from "./subject.js";

export type { ConformanceOptions };

/** How one check went. `reason` says why it failed or was skipped. */
export interface ConformanceResult {
  readonly name: string;
  /** The promise that it tests; undefined for what every backend must do. */
  readonly capability: Capability | undefined;
  readonly status: "passed" | "failed" | "skipped";
  readonly reason?: string;
}

/** One check, to hand to a test runner. `run` never rejects. */
export interface ConformanceCheck extends Pick<ConformanceResult, "name" | "capability"> {
  run(): Promise<ConformanceResult>;
}

/** What the checks showed of a capability's promise. */
export type Observation = "kept" | "broken" | "untested";

/** The outcome of every check that applies. */
export interface ConformanceReport {
  /** No check failed. */
  readonly ok: boolean;
  readonly results: readonly ConformanceResult[];
  readonly capabilities: Readonly<
    Record<Capability, { readonly declared: boolean; readonly observed: Observation }>
  >;
}

const CHECKS: readonly Check[] = [...BASICS, ...STREAMS, ...PERSISTENCE, ...COMPANIONS, ...CONFINEMENT];

async function verdictOf(
  check: Check,
  subject: Subject,
): Promise<Pick<ConformanceResult, "status" | "reason">> {
  const lacking = check.needs?.find((name) => !subject.capabilities[name]);
  if (lacking) return { status: "skipped", reason: `it cannot be observed without ${lacking}` };
  let outcome: unknown;
  try {
    await subject.open();
    await check.run(subject);
  } catch (error) {
    outcome = error;
  }
  const [breach] = await subject.close();
  if (breach) return { status: "failed", reason: breach };
  if (outcome === undefined) return { status: "passed" };
  return { status: outcome instanceof NotApplicable ? "skipped" : "failed", reason: messageOf(outcome) };
}

async function subjectsOf(plugin: Plugin, options: ConformanceOptions): Promise<() => Subject> {
  assertPlugin(plugin);
  const checked = await checkOptions(plugin.options, options.options, ["options"]);
  if (checked.mistakes) throw refusalOf(checked.mistakes);
  const declared: Capabilities = declaredCapabilities(plugin, checked.value) ?? byCapability(() => false);
  return () => new Subject(plugin, checked.value, declared, options);
}

/** A backend that cannot run here has broken no promise. Any other fault is for the checks to report. */
async function requireAvailable(subject: Subject): Promise<void> {
  const [opened] = await Promise.allSettled([subject.open()]);
  await subject.close();
  const fault: unknown = opened.status === "rejected" ? opened.reason : undefined;
  if (isAgentdError(fault) && fault.code === "backend_unavailable") throw fault;
}

/** The checks that a plugin's declared capabilities call for. Each sets the plugin up afresh. */
export async function conformanceChecks(
  plugin: Plugin,
  options: ConformanceOptions = {},
): Promise<ConformanceCheck[]> {
  const subject = await subjectsOf(plugin, options);
  const declared = subject().capabilities;
  return CHECKS.filter(({ capability }) => !capability || declared[capability]).map((check) => {
    const { name, capability } = check;
    return {
      name,
      capability,
      run: async () => ({ name, capability, ...(await verdictOf(check, subject())) }),
    };
  });
}

function observationOf(results: readonly ConformanceResult[]): Observation {
  if (results.some(({ status }) => status === "failed")) return "broken";
  return results.some(({ status }) => status === "passed") ? "kept" : "untested";
}

/** Runs all of a plugin's checks, one after another. `onResult` is told of each as it ends. Rejects if the backend is unavailable. */
export async function runConformance(
  plugin: Plugin,
  { onResult, ...options }: ConformanceOptions & { onResult?(result: ConformanceResult): void } = {},
): Promise<ConformanceReport> {
  await requireAvailable((await subjectsOf(plugin, options))());
  const results: ConformanceResult[] = [];
  for (const check of await conformanceChecks(plugin, options)) {
    const result = await check.run();
    results.push(result);
    onResult?.(result);
  }
  // Only a declared capability has checks, and each has some.
  const capabilities = byCapability((name) => {
    const own = results.filter(({ capability }) => capability === name);
    return { declared: own.length > 0, observed: observationOf(own) };
  });
  return { ok: results.every(({ status }) => status !== "failed"), results, capabilities };
}
