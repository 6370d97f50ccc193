import { conformanceChecks } from "agentd/conformance";
import { describe, expect, test } from "vitest";
import { BACKENDS } from "../../support/programs.js";

for (const backend of BACKENDS) {
  const { default: plugin } = await import(`../../../dist/plugins/${backend}/index.js`);
  const checks = await conformanceChecks(plugin);

  describe(`the ${backend} backend`, () => {
    test.each(checks)("$name", async (check) => {
      const { status, reason } = await check.run();
      expect({ status, reason }).toEqual({ status: "passed" });
    });
  });
}
