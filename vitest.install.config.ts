import { defineConfig } from "vitest/config";

/** Installs agentd as its users do, from the registry that npm is set to: `npm run test:install`. */
export default defineConfig({
  test: {
    include: ["test/install/*.install.ts"],
    globalSetup: ["test/install/pack.ts"],
    maxWorkers: 1,
    // In CI these share the processors with the suite.
    testTimeout: 900_000,
    hookTimeout: 300_000,
  },
});
