import { conformanceChecks } from "agentd/conformance";
import { afterAll, expect } from "vitest";
import plugin from "../../../dist/plugins/kubernetes/index.js";
import { REAL_CLUSTER, startKubernetes, clusterTest as test } from "../../support/kubernetes/index.js";

const standIn = REAL_CLUSTER ? undefined : await startKubernetes();
afterAll(() => standIn?.close());

/** HOST:PORT that a pod reaches. Set it only for a cluster that enforces NetworkPolicy. */
const [host, port] = process.env.AGENTD_TEST_KUBERNETES_REACHABLE?.split(":") ?? [];
const checks = await conformanceChecks(plugin, {
  options: { ...(REAL_CLUSTER ?? standIn.options), enforcesNetworkPolicy: Boolean(standIn ?? host) },
  reachable: host ? { host, port: Number(port) } : undefined,
});

test.for(checks)("$name", async (check, { skip }) => {
  const needsNode = check.capability === "resource_limits" || check.capability === "network_policy";
  skip(needsNode && !REAL_CLUSTER, "the stand-in enforces no limit and no policy");
  const { status, reason } = await check.run();
  skip(reason === "its processes are not on this machine", reason);
  expect({ status, reason }).toEqual({ status: "passed" });
});
