import { afterAll, expect } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { REAL_CLUSTER, startKubernetes, clusterTest as test } from "../../support/kubernetes/index.js";
import { handsOn } from "../../support/shells.js";

const standIn = REAL_CLUSTER ? undefined : await startKubernetes();
afterAll(() => standIn?.close());
const daemon = sharedDaemon({
  plugins: { kubernetes: { options: REAL_CLUSTER ?? standIn.options } },
  policy: { ask: ["touch asked"] },
});

/** Why a start failed, whether that was while the caller waited or later. */
const failureOf = (request) =>
  daemon.sessions.create(request).then(
    async ({ id }) => (await daemon.ends(id)).reason,
    (error) => error.message,
  );

test("exec, the screen and approvals work in a pod's shell", async () => {
  const { id } = await daemon.sh("cd $(mktemp -d) && exec bash --norc", { env: { PS1: "$ " } });
  const owner = handsOn(daemon.client, id);
  expect(await owner.exec("echo $((6 * 7)); (exit 3)")).toMatchObject({ output: "42\n", exit_code: 3 });
  await daemon.sees(id, "42");

  const agent = handsOn((await daemon.holderOf({ role: "agent", name: "bot", sessions: [id] })).client, id);
  const held = await agent.exec("touch asked", { wait_ms: 0 });
  const [approval] = await daemon.client.approvals.list();
  await daemon.client.approvals.decide(approval.id, { decision: "approve" });
  expect(await agent.ended(held)).toMatchObject({ exit_code: 0 });
  expect(await owner.exec('rm asked && rmdir "$PWD"')).toMatchObject({ exit_code: 0 });

  const job = await owner.start("sh -c 'echo began; exec sleep 600'", "began");
  await daemon.sessions.signal(id, "SIGINT");
  expect(await owner.ended(job)).toMatchObject({ exit_code: 130 });
  await daemon.sessions.signal(id, "SIGKILL");
  expect(await daemon.ends(id)).toMatchObject({ exit: { code: 137 } });
});

test("the kubelet's $(VAR) expansion changes no argument and no variable", async () => {
  const { id } = await daemon.sessions.create({
    command: ["sh", "-c", 'printf "<%s>" "$@" "$B"', "sh", "$(A)", "$$(A)", "$$"],
    env: { A: "secret", B: "$(A)$$" },
  });
  await daemon.sees(id, "<$(A)><$$(A)><$$><$(A)$$>");
});

test("a companion has its parent's pod, folder and variables, and deleting it spares the parent", async () => {
  const script = 'echo "$PWD $A"; exec cat';
  const parent = await daemon.sh(script, { cwd: "/usr", env: { A: "shared" } });
  const { id } = await daemon.sh(script, { parent: parent.id });
  await daemon.sees(id, "/usr shared");
  expect((await daemon.sessions.get(id)).details.pod).toBe(`agentd-${parent.id}`);
  await daemon.sessions.stop(id);
  expect((await daemon.http("DELETE", `/v1/sessions/${id}`)).status).toBeLessThan(300);
  await daemon.sessions.input(parent.id, { text: "alive\n" });
  await daemon.sees(parent.id, /alive\s+alive/);
  await daemon.sessions.stop(parent.id);
});

test.each([
  [{ command: ["no-such-program"] }, "the pod has no program no-such-program"],
  [{ cwd: "/no/such/folder" }, "the pod has no folder /no/such/folder"],
  [{ options: { image: "missing.example/none" } }, /ErrImagePull|ImagePullBackOff/],
  [{ options: { imgae: "node:22" } }, "imgae"],
  [{ options: { workspace: { claim: "a", git: "b" } } }, "workspace"],
  [{ options: { workspace: { git: "/no/such/repository" } } }, /clone step failed.*does not exist/],
  [{ options: { workspace: { git: "x", ref: "--upload-pack=x" } } }, "ref"],
  [{ options: { workspace: { claim: "a", folder: "../b" } } }, /422.*subPath/],
  [{ env: { "a.b": "c" } }, '"a.b" cannot be passed'],
  [{ limits: { pids: 10 } }, "no process limit"],
  [{ limits: { cpus: 0.001 } }, "below 0.01"],
  [{ network: "isolated" }, "network"],
])("a start with %j fails, and says why", async (request, why) => {
  expect(await failureOf(request)).toMatch(why);
});

test.runIf(standIn)("ended sessions and failed starts leave no object behind", async () => {
  await expect.poll(() => Object.values(standIn.store.objects).map(({ size }) => size)).toEqual([0, 0, 0]);
});
