/** `agentd/conformance`: tests that a backend does what its capabilities promise. */

import { type Capabilities, type Capability, capabilitiesWhere } from "../api/capabilities.js";
import { messageOf } from "../api/errors.js";
import { refusalOf } from "../api/validation.js";
import { assertPlugin, declaredCapabilities } from "../plugin/contract-check.js";
import { checkOptions } from "../plugin/instance.js";
import type { Plugin } from "../plugin/plugin.js";
import { type Check, NotApplicable } from "./check.js";
import { BASICS } from "./checks/basics.js";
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

/** The outcome of every check that applies. */
export interface ConformanceReport {
  /** No check failed. */
  readonly ok: boolean;
  readonly results: readonly ConformanceResult[];
}

const CHECKS: readonly Check[] = [...BASICS, ...STREAMS, ...PERSISTENCE, ...CONFINEMENT];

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

/** The checks that a plugin's declared capabilities call for. Each sets the plugin up afresh. */
export async function conformanceChecks(
  plugin: Plugin,
  options: ConformanceOptions = {},
): Promise<ConformanceCheck[]> {
  assertPlugin(plugin);
  const checked = await checkOptions(plugin.options, options.options, ["options"]);
  if (checked.mistakes) throw refusalOf(checked.mistakes);
  const declared: Capabilities =
    declaredCapabilities(plugin, checked.value) ?? capabilitiesWhere(() => false);

  return CHECKS.filter(({ capability }) => !capability || declared[capability]).map((check) => {
    const { name, capability } = check;
    const subject = (): Subject => new Subject(plugin, checked.value, declared, options);
    return {
      name,
      capability,
      run: async () => ({ name, capability, ...(await verdictOf(check, subject())) }),
    };
  });
}

/** Runs all of a plugin's checks, one after another. */
export async function runConformance(
  plugin: Plugin,
  options?: ConformanceOptions,
): Promise<ConformanceReport> {
  const results: ConformanceResult[] = [];
  for (const check of await conformanceChecks(plugin, options)) results.push(await check.run());
  return { ok: results.every(({ status }) => status !== "failed"), results };
}
