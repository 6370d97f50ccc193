import { spawnSync } from "node:child_process";
import { conformanceChecks, runConformance } from "agentd/conformance";
import {
  AgentdError,
  type Backend,
  type Capability,
  type Launch,
  type Plugin,
  type Sink,
} from "agentd/plugin";
import { describe, expect, test } from "vitest";
import { CAPABILITY_NAMES } from "../../../core/api/capabilities.js";
import pty from "../../../dist/plugins/pty/index.js";
import { scriptedBackend } from "../../support/scripted-backend.js";

type Start = (honest: Backend, launch: Launch, sink: Sink) => ReturnType<Backend["start"]>;

/** The pty backend, declaring one more capability and starting its processes in another way. */
function variant(capability: Capability, start: Start): Plugin {
  return {
    ...pty,
    capabilities: { ...pty.capabilities, [capability]: true },
    async setup(context) {
      const { backend } = await pty.setup(context);
      return {
        backend: {
          local: true,
          recover: (...args) => backend.recover(...args),
          start: (launch, sink) => start(backend, launch, sink),
        },
      };
    },
  };
}

const unchanged: Start = (honest, launch, sink) => honest.start(launch, sink);
const withProcess =
  (changes: (process: object) => object): Start =>
  async (honest, launch, sink) => {
    const process = await honest.start(launch, sink);
    return Object.assign(process, changes(process));
  };

const LIES: [Capability, string, Start, RegExp][] = [
  [
    "terminal_streaming",
    "drops bytes",
    (honest, launch, sink) =>
      honest.start(launch, { ...sink, output: (bytes) => sink.output(bytes.subarray(1)) }),
    /bytes/,
  ],
  [
    "terminal_streaming",
    "decodes them as text",
    (honest, launch, sink) =>
      honest.start(launch, { ...sink, output: (bytes) => sink.output(Buffer.from(String(bytes))) }),
    /first differ at 128/,
  ],
  [
    "terminal_streaming",
    "reports the exit before the last of them",
    (honest, launch, sink) => {
      const held: Uint8Array[] = [];
      const exited: Sink["exited"] = (exit) => [sink.exited(exit), held.map(sink.output)];
      return honest.start(launch, { ...sink, output: (bytes) => held.push(bytes), exited });
    },
    /after the exit/,
  ],
  ["interactive", "ignores input", withProcess(() => ({ write: async () => undefined })), /get its line/],
  [
    "health_check",
    "is always healthy",
    withProcess(() => ({ health: async () => ({ status: "healthy" }) })),
    /has ended/,
  ],
  ["resource_limits", "ignores limits", unchanged, /accepted, and not enforced/],
  ["network_policy", "ignores isolation", unchanged, /reached the network/],
  [
    "persistence",
    "ends its processes with the daemon",
    withProcess((process) => {
      const release = process.release.bind(process);
      return { release: () => process.stop().then(release) };
    }),
    /did not find/,
  ],
  [
    "exit_status",
    "always says 0",
    (honest, launch, sink) =>
      honest.start(launch, { ...sink, exited: () => sink.exited({ code: 0, signal: null }) }),
    /exit 7/,
  ],
  [
    "pipes",
    "uses a terminal anyway",
    (honest, launch, sink) => honest.start({ ...launch, stdio: "terminal" }, sink),
    /have a terminal/,
  ],
];

async function firstFailure(plugin: Plugin, capability: Capability, timeoutMs?: number) {
  const checks = (await conformanceChecks(plugin, { timeoutMs })).filter(
    (check) => check.capability === capability,
  );
  expect(checks).not.toHaveLength(0);
  for (const check of checks) {
    const result = await check.run();
    if (result.status !== "passed") return result;
  }
  return undefined;
}

describe("the conformance suite", () => {
  test("has a liar here for every capability", () => {
    expect(new Set(LIES.map(([capability]) => capability))).toEqual(new Set(CAPABILITY_NAMES));
  });

  test.each(LIES)("fails a backend that declares %s and %s", async (capability, _lie, start, reason) => {
    // The one lie that shows only as silence has to be waited out.
    const timeoutMs = capability === "interactive" ? 5000 : undefined;
    const failure = await firstFailure(variant(capability, start), capability, timeoutMs);
    expect(failure).toMatchObject({ status: "failed", reason: expect.stringMatching(reason) });
  });

  test("fails a backend whose companions open somewhere else", async () => {
    const homeless = variant("persistence", (honest, launch, sink) =>
      honest.start({ ...launch, env: { ...launch.env, HOME: `/homes/${launch.id}` } }, sink),
    );
    const check = (await conformanceChecks(homeless)).find(({ name }) => name.includes("parent's place"));
    expect(await check.run()).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("not its parent's"),
    });
  });

  test.skipIf(process.platform !== "linux")(
    "passes one that enforces a limit, and refuses those it cannot",
    async () => {
      const limited = variant("resource_limits", (honest, launch, sink) => {
        const { memory, ...others } = launch.limits;
        if (Object.keys(others).length > 0) throw new AgentdError("capability_missing", "only memory");
        const prefix = memory ? ["sh", "-c", `ulimit -v ${memory / 1024}; exec "$@"`, "sh"] : [];
        return honest.start({ ...launch, command: [...prefix, ...launch.command] }, sink);
      });
      expect(await firstFailure(limited, "resource_limits")).toBeUndefined();
    },
  );

  test.skipIf(spawnSync("unshare", ["-rn", "true"]).status !== 0)(
    "passes one that really isolates",
    async () => {
      const isolating = variant("network_policy", (honest, launch, sink) => {
        const prefix = launch.network === "isolated" ? ["unshare", "-rn"] : [];
        return honest.start({ ...launch, command: [...prefix, ...launch.command] }, sink);
      });
      expect(await firstFailure(isolating, "network_policy")).toBeUndefined();
    },
  );

  test("tests only what is declared, and reports the whole", async () => {
    const { plugin } = scriptedBackend({});
    const { ok, results } = await runConformance(plugin, { timeoutMs: 100 });
    expect(results.filter(({ capability }) => capability)).toEqual([]);
    expect(ok).toBe(false);
    expect(results.filter(({ status }) => status === "failed").map(({ name }) => name)).toEqual([
      "reports a program's end",
    ]);
  });
});
