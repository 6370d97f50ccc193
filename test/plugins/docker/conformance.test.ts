import { conformanceChecks } from "agentd/conformance";
import { expect } from "vitest";
import plugin from "../../../dist/plugins/docker/index.js";
import { isRealEngine, sharedEngine, engineTest as test } from "../../support/docker/engine.js";

/** The stand-in confines nothing. For these, containers.test.ts checks what the engine is asked for. */
const NEEDS_A_REAL_ENGINE = ["resource_limits", "network_policy"];
const FOR_LOCAL_BACKENDS = "stops a program's children with it";

for (const check of await conformanceChecks(plugin, { options: await sharedEngine() })) {
  test.skipIf(!isRealEngine && NEEDS_A_REAL_ENGINE.includes(check.capability))(check.name, async () => {
    const { status, reason } = await check.run();
    expect(status, reason).toBe(check.name === FOR_LOCAL_BACKENDS ? "skipped" : "passed");
  });
}
