import fc from "fast-check";
import { type TestContext, test } from "vitest";

/** How many times the usual number of cases to try. `npm run fuzz` sets it. */
const SCALE = Number(process.env.AGENTD_TEST_FUZZ ?? 1);

/** A test that `check` holds for generated inputs, of which CI tries `cases`. */
export function fuzz<Inputs extends Record<string, unknown>>(
  name: string,
  inputs: { [Name in keyof Inputs]: fc.Arbitrary<Inputs[Name]> },
  check: (inputs: Inputs) => unknown,
  cases = 200,
) {
  test(name, async (context: TestContext) => {
    const numRuns = Math.ceil(cases * SCALE);
    const property = fc.asyncProperty(fc.record(inputs), async (given) => void (await check(given)));
    await fc.assert(property, { numRuns, includeErrorInReport: true });
    Object.assign(context.task.meta, { cases: numRuns });
  });
}
