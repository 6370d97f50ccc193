import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { configSchema } from "../../../config/schema.js";
import plugin from "../../../dist/plugins/kubernetes/index.js";
import { Handshake } from "../../../plugins/kubernetes/handshake.js";
import { ROLE } from "../../support/kubernetes/admission.js";
import { standInTest as test } from "../../support/kubernetes/index.js";
import { manifest, schemaFault } from "../../support/kubernetes/schema.js";
import { ROOT, scratch } from "../../support/scratch.js";
import { ECHO, openBackend, ownCluster, record } from "./subject.js";

const templateOf = (spec: object) => join(scratch({ "pod.json": JSON.stringify({ spec }) }), "pod.json");

describe("a session's objects", () => {
  test("keep variables in a Secret, and have the policy before the pod is scheduled", async () => {
    const { options, store, node } = await ownCluster();
    const run = await openBackend(options).start(`echo "<$KEY>"; ${ECHO}`, {
      env: { KEY: "hunter2" },
      network: "isolated",
    });
    await run.shows(/<hunter2>/);
    const { metadata } = store.get("pods", run.pod);
    expect(JSON.stringify([store.history, run.process.handle, run.process.details])).not.toContain("hunter2");
    expect(store.get("secrets", run.pod).metadata.ownerReferences).toMatchObject([{ uid: metadata.uid }]);
    expect(node.hadPolicy.get(run.pod)).toBe(true);
    expect(store.get("networkpolicies", run.pod).spec).toEqual({
      podSelector: { matchLabels: { "agentd/session": metadata.labels["agentd/session"] } },
      policyTypes: ["Ingress", "Egress"],
    });
    await run.process.stop();
    await expect.poll(() => Object.values(store.objects).map(({ size }) => size)).toEqual([0, 0, 0]);
  });

  test("build on the shipped template, with limits as resources", async () => {
    const { options, store } = await ownCluster();
    const podTemplate = join(ROOT, "config/examples/kubernetes/pod-template.yaml");
    const run = await openBackend({ ...options, podTemplate }).start(`echo "$LANG"; ${ECHO}`, {
      limits: { memory: 2 ** 26, cpus: 0.1 },
    });
    await run.shows(/C.UTF-8/);
    const asked = { memory: "67108864", cpu: "100m" };
    expect(store.get("pods", run.pod).spec).toMatchObject({
      automountServiceAccountToken: false,
      nodeSelector: { "kubernetes.io/os": "linux" },
      containers: [{ image: "node:22", resources: { limits: asked, requests: asked } }],
    });
  });

  test.each([
    [{ nodeSelecter: {} }, {}, /unknown field.*nodeSelecter/],
    [{ containers: [{ name: "main" }] }, {}, 'must be named "session"'],
    [{ hostNetwork: true }, { network: "isolated" }, "no NetworkPolicy binds"],
    [{}, { network: "host" }, "cannot share"],
    [{}, { network: "isolated", options: { workspace: { git: "x" } } }, "cannot reach a Git server"],
  ])("are not made from the template %j with %j", async (spec, launch, why) => {
    const { options, store } = await ownCluster();
    await expect(
      openBackend({ ...options, podTemplate: templateOf(spec) }).start(ECHO, launch),
    ).rejects.toThrow(why);
    expect(store.history).toEqual([]);
  });

  test("never run if their policy is refused", async () => {
    const { options, api, node, store } = await ownCluster();
    api.forbidden = "create networkpolicies";
    await expect(openBackend(options).start(ECHO, { network: "isolated" })).rejects.toMatchObject({
      hint: expect.stringContaining("rbac.yaml"),
    });
    expect([node.containers.size, store.objects.pods.size, store.objects.secrets.size]).toEqual([0, 0, 0]);
  });
});

describe("the workspace", () => {
  test("is a claim", async () => {
    const { options, node } = await ownCluster();
    const run = await openBackend({ ...options, workspace: { claim: "work", folder: "a" } }).start(
      "echo kept >note",
    );
    await run.ends();
    expect(readFileSync(join(node.claimFolder("work"), "a/note"), "utf8")).toBe("kept\n");
  });

  test("is a clone at a ref, whose URL is not in the pod", async () => {
    const git = scratch({ "docs/note": "first" });
    const history = `git init -q && git add . && git commit -qm 1 && git tag v1
      echo second >docs/note && git commit -qam 2 && git update-ref refs/pull/1/head HEAD && git reset -q --hard v1
      echo third >docs/note && git commit -qam 3`;
    const env = {
      PATH: process.env.PATH,
      EMAIL: "a@example.com",
      GIT_AUTHOR_NAME: "a",
      GIT_COMMITTER_NAME: "a",
    };
    execFileSync("sh", ["-c", history], { cwd: git, env });
    const { options, store } = await ownCluster();
    const { start } = openBackend(options);
    for (const [ref, text] of [
      ["v1", /first/],
      ["refs/pull/1/head", /second/],
      [undefined, /third/],
    ])
      await (await start("cat note", { cwd: "docs", options: { workspace: { git, ref } } })).shows(text);
    expect(JSON.stringify(store.history)).not.toContain(git);
  });
});

describe("a pod that cannot be scheduled", () => {
  const unplaceable = () => templateOf({ nodeSelector: { gpu: "yes" } });

  test("reports why, and its start can be cancelled", async () => {
    const { options, store } = await ownCluster();
    const [run, cancel] = [record(), new AbortController()];
    const start = openBackend({ ...options, podTemplate: unplaceable() }).start(
      ECHO,
      { abort: cancel.signal },
      run,
    );
    await expect.poll(() => run.story.at(-1)).toMatch(/Unschedulable: 0\/1 nodes are available/);
    cancel.abort();
    await expect(start).rejects.toThrow("aborted");
    expect(store.objects.pods.size).toBe(0);
  });

  test("fails at the time limit", async () => {
    const { options } = await ownCluster();
    const { start } = openBackend({ ...options, podTemplate: unplaceable(), startTimeoutMs: 10 });
    await expect(start(ECHO)).rejects.toThrow("after 0.01 s, waiting for a node");
  });
});

test.each([
  ["OOMKilled", "it ran out of memory (OOMKilled)"],
  ["Evicted", "the cluster ended its pod (Evicted: The node was low on resource: memory.)"],
])("a pod that is %s gives that reason", async (cause, reason) => {
  const { options, node } = await ownCluster();
  const run = await openBackend(options).start(ECHO);
  node.kill(run.pod, cause);
  expect(await run.ends()).toEqual({ code: 137, signal: null, reason });
});

test("the handshake gives exactly the program's output, wherever the stream is cut", () => {
  const call = (state: string) => `\x1b_agentd;7;${state}\x1b\\`;
  const own = `out${call("waiting")}`;
  const stream = Buffer.from(`ing\x1b\\${call("waiting").repeat(2)}\r\n${call("begun")}${own}`);
  for (let cut = 0; cut <= stream.length; cut++) {
    const handshake = new Handshake("new");
    const heard = [stream.subarray(0, cut), stream.subarray(cut)].map((piece) => handshake.hear(piece));
    expect([heard.map(({ output }) => output).join(""), handshake.pid]).toEqual([own, 7]);
    expect(heard.filter(({ shouldAnswer }) => shouldAnswer).length).toBeLessThan(2);
  }
});

describe("the shipped manifests", () => {
  test("fit the published schema", () => {
    const objects = ["rbac.yaml", "daemon.yaml", "pod-template.yaml"].flatMap(manifest);
    expect(objects.map(schemaFault)).toEqual(objects.map(() => undefined));
    expect(schemaFault({ ...ROLE, rules: [{ verbs: "get" }] })).toMatch("must be array");
  });

  test("hold a config that loads", () => {
    const { data } = manifest("daemon.yaml").find(({ kind }) => kind === "ConfigMap");
    const config = configSchema.parse(JSON.parse(data["agentd.config.json"]));
    expect(plugin.options.parse(config.plugins.kubernetes.options).namespace).toBe(ROLE.metadata.namespace);
  });

  test("grant nothing that the plugin does not use", async () => {
    const { options, api } = await ownCluster();
    const { start, recover } = openBackend(options);
    const run = await start(ECHO, { network: "isolated" });
    await run.process.signal("SIGTERM");
    await run.ends();
    const again = await recover(run.process.handle);
    await again.ends();
    await again.process.release();
    const granted = ROLE.rules.flatMap(({ verbs, resources }) =>
      verbs.flatMap((verb) => resources.map((resource) => `${verb} ${resource}`)),
    );
    expect(new Set(api.requests)).toEqual(new Set(granted));
  });
});
