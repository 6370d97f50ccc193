import { mkdirSync } from "node:fs";
import { type Capabilities, capabilitiesWhere } from "../api/capabilities.js";
import { failAfter } from "../api/deadline.js";
import { type Checked, check, isRecord, type Schema } from "../api/validation.js";
import { CleanupStack } from "./cleanup-stack.js";
import { assertContribution, declaredCapabilities } from "./contract-check.js";
import type { Contribution, Plugin, SetupContext } from "./plugin.js";
import { socketPathIn } from "./socket-path.js";

export const SETUP_MS = 10_000;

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

/** Runs a plugin's `setup`. If that throws, hangs or fails the check, its cleanups run and this throws. */
export async function instantiate(
  plugin: Plugin,
  context: Omit<SetupContext<unknown>, "onClose" | "socketPath">,
): Promise<Instance> {
  const { stateDir, log, sessions } = context;
  const cleanups = new CleanupStack((err) => log.error({ err }, "a plugin's cleanup failed"));
  try {
    const declared = declaredCapabilities(plugin, context.options);
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    const setup = plugin.setup({
      ...context,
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
      capabilities: declared ?? capabilitiesWhere(() => false),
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
