import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Most tests wait on other processes, so even two cores have room for three at once.
    maxWorkers: 3,
    // Each file would otherwise load the daemon and its libraries anew.
    isolate: false,
    // Generous, as these only bound a hang: no test passes or fails on speed.
    testTimeout: 180_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 20 } },
    // Tests import the package by its name and get the build, with its workers and its host process.
    server: { deps: { external: [/\/dist\//] } },
  },
});
