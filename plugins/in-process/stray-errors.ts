import { AsyncLocalStorage } from "node:async_hooks";

type Culprit = (error: unknown) => void;

const culprits = new AsyncLocalStorage<Culprit | undefined>();
let running = 0;

function blame(error: unknown): void {
  culprits.getStore()?.(error);
}

/**
 * Runs an agent, and tells `onStray` of what its timers, callbacks and unawaited promises throw. It only
 * listens in: whether the process survives such an error is still up to the program that hosts the daemon.
 */
export async function watchingStrays<T>(onStray: Culprit, agent: () => T | Promise<T>): Promise<T> {
  if (running++ === 0) process.on("uncaughtExceptionMonitor", blame);
  try {
    return await culprits.run(onStray, agent);
  } finally {
    if (--running === 0) {
      process.off("uncaughtExceptionMonitor", blame);
      // While it is on, every promise in the daemon costs more.
      culprits.disable();
    }
  }
}

/** Calls into the daemon, whose own later faults are not the calling agent's. */
export function asDaemon<T>(call: () => T): T {
  return culprits.getStore() ? culprits.run(undefined, call) : call();
}
