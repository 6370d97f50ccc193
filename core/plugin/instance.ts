import { mkdirSync } from "node:fs";
import { byCapability, CAPABILITY_NAMES, type Capabilities } from "../api/capabilities.js";
import { failAfter } from "../api/deadline.js";
import { type Checked, check, isRecord, type Schema } from "../api/validation.js";
import type { Backend, BackendWith } from "./backend.js";
import { CleanupStack } from "./cleanup-stack.js";
import { assertContribution, declaredCapabilities } from "./contract-check.js";
import type { Contribution, Plugin, SetupContext } from "./plugin.js";
import { socketPathIn } from "./socket-path.js";

const SETUP_MS = 10_000;

/** A plugin that has been set up and has passed its check. */
export interface Instance extends Contribution {
  /** All false for a plugin that is not a backend. */
  readonly capabilities: Capabilities;
  close(): Promise<void>;
}

/** Checks options against a schema. Where there is no schema, there can be no options. */
export async function checkOptions(
  schema: Schema | undefined,
  options: unknown,
  at: readonly PropertyKey[],
): Promise<Checked<unknown>> {
  if (schema) return check(schema, options ?? {}, at);
  const keys = isRecord(options) ? Object.keys(options) : [];
  if (keys.length === 0) return { value: {} };
  return {
    mistakes: keys.map((key) => ({
      path: [...at, key],
      message: "unknown key",
      hint: "It takes no options.",
    })),
  };
}

/** A backend that another builds on. Its capabilities are undefined where nobody declared them. */
export interface Base {
  readonly backend: Backend;
  readonly capabilities?: Capabilities;
}

export interface InstanceContext extends Omit<SetupContext<unknown>, "onClose" | "socketPath" | "backend"> {
  baseOf(name: string): Base;
}

function checkedBase<Needs extends Partial<Capabilities>>(
  name: string,
  { backend, capabilities }: Base,
  needs?: Needs,
): BackendWith<Needs> {
  const lacking = CAPABILITY_NAMES.filter(
    (capability) => needs?.[capability] && capabilities?.[capability] === false,
  );
  if (lacking.length > 0)
    throw new Error(`it builds on the backend "${name}", which lacks ${lacking.join(", ")}`);
  // The contract check has held the backend's members against the capabilities that it declares.
  return backend as BackendWith<Needs>;
}

/** Runs a plugin's `setup`. If that throws, hangs or fails the check, its cleanups run and this throws. */
export async function instantiate(
  plugin: Plugin,
  { baseOf, ...context }: InstanceContext,
): Promise<Instance> {
  const { stateDir, log, sessions } = context;
  const cleanups = new CleanupStack((err) => log.error({ err }, "a plugin's cleanup failed"));
  try {
    const declared = declaredCapabilities(plugin, context.options);
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    const setup = plugin.setup({
      ...context,
      backend: (name, needs) => checkedBase(name, baseOf(name), needs),
      onClose: (cleanup) => cleanups.add(cleanup),
      socketPath: (name) => socketPathIn(stateDir, name),
      sessions: {
        ...sessions,
        subscribe(listener) {
          const unsubscribe = sessions.subscribe(listener);
          cleanups.add(unsubscribe);
          return unsubscribe;
        },
      },
    });
    const returned = await failAfter<unknown>(SETUP_MS, setup, "its setup did not finish");
    const contribution = returned ?? {};
    assertContribution(contribution, declared);
    return {
      ...contribution,
      capabilities: declared ?? byCapability(() => false),
      close: () => cleanups.close(),
    };
  } catch (error) {
    await cleanups.close();
    throw error;
  }
}

/** An observer with nothing to observe, for a plugin that is set up outside a daemon. */
export const NO_SESSIONS: SetupContext<unknown>["sessions"] = {
  list: () => [],
  get: () => undefined,
  subscribe: () => () => undefined,
  log: () => undefined,
};
