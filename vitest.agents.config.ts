import { defineConfig } from "vitest/config";
import usual from "./vitest.config.js";

/** The real agent CLIs, against scripted models: `npm run test:agents`. */
export default defineConfig({
  test: {
    ...usual.test,
    include: ["test/agents/*.live.ts"],
    globalSetup: ["test/agents/install.ts"],
    maxWorkers: 1,
    testTimeout: 600_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
