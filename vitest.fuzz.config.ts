import { randomInt } from "node:crypto";
import { defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";
import usual from "./vitest.config.js";

const seed = process.env.AGENTD_TEST_SEED ?? String(randomInt(2 ** 31));
const scale = process.env.AGENTD_TEST_FUZZ ?? "50";
const replay = `AGENTD_TEST_SEED=${seed} AGENTD_TEST_FUZZ=${scale} npm run fuzz`;

const tally: Reporter = {
  onTestRunStart: () => console.log(`Seed ${seed}`),
  onTestRunEnd(modules) {
    const tests = modules.flatMap(({ children }) => [...children.allTests()]);
    const cases = tests.reduce((sum, test) => sum + (Object(test.meta()).cases ?? 0), 0);
    console.log(`${cases} cases. To replay them: ${replay} [-- FILE -t NAME]`);
  },
};

/** The long form of test/fuzz, with a fresh seed: `npm run fuzz`. */
export default defineConfig({
  test: {
    ...usual.test,
    include: ["test/fuzz/*.{test,long}.ts"],
    env: { AGENTD_TEST_SEED: seed, AGENTD_TEST_FUZZ: scale },
    reporters: ["default", tally],
    maxWorkers: 1,
    testTimeout: 0,
  },
});
