import { test } from "vitest";

/** Set by AGENTD_TEST_LONG. Without it, the suite keeps within ten minutes on two cores. */
export const LONG = Boolean(process.env.AGENTD_TEST_LONG);

/** In a long run, the tests that repeat one thing many times do so in full. */
export function times(long: number, usual: number) {
  return LONG ? long : usual;
}

/** A test that runs only then: a slow one for a rare case, or one that others largely repeat. */
export const longTest = test.runIf(LONG);

/** For a test of the core that is slow on each backend: it usually runs on pty alone. */
export const testOn = (backend: string) => (backend === "pty" ? test : longTest);

/** The same for a list of variants: usually only the first. */
export const variantsOf = <T>(all: readonly T[]) => all.slice(0, times(all.length, 1));
