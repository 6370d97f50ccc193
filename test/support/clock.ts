import { onTestFinished, vi } from "vitest";

/** How long a test waits for what must happen. It only bounds a hang, so it allows for a very busy machine. */
export const PATIENCE_MS = 60_000;

/**
 * Does a test's set-up while the date stands still, for daemons in this process too. However slow the set-up is,
 * no lifetime then runs out before it is over. Timers run as usual.
 */
export async function withDateStopped<T>(setUp: (advance: (ms: number) => void) => Promise<T>) {
  let now = Date.now();
  vi.setSystemTime(now);
  try {
    return await setUp((ms) => {
      now += ms;
      vi.setSystemTime(now);
    });
  } finally {
    vi.useRealTimers();
  }
}

/** Until the test's end, a time limit of this length that is set in this process runs out only when the test says. */
export function holdTimersOf(heldMs: number) {
  const { setTimeout: schedule, clearTimeout: cancel } = globalThis;
  const held = new Map<NodeJS.Timeout, () => void>();
  vi.stubGlobal("setTimeout", (run: (...args: unknown[]) => void, ms?: number, ...args: unknown[]) => {
    if (ms !== heldMs) return schedule(run, ms, ...args);
    const timer = schedule(run, 2 ** 30).unref();
    held.set(timer, () => run(...args));
    return timer;
  });
  vi.stubGlobal("clearTimeout", (timer: NodeJS.Timeout) => {
    held.delete(timer);
    cancel(timer);
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  return {
    runOut() {
      for (const [timer, run] of [...held]) {
        clearTimeout(timer);
        run();
      }
    },
  };
}
