import { vi } from "vitest";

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
