import { expect } from "vitest";
import { standInTest as test } from "../../support/kubernetes/index.js";
import { ECHO, openBackend, ownCluster } from "./subject.js";

async function running(script: string) {
  const cluster = await ownCluster();
  const run = await openBackend(cluster.options).start(script);
  await run.shows(/ready/);
  const dialled = () =>
    expect.poll(() => cluster.api.dials.map(({ subresource }) => subresource)).toContain("attach");
  return { ...cluster, run, dialled };
}

test("a stream that ends well while its program runs on is replaced, with a gap", async () => {
  const { api, run } = await running(ECHO);
  api.loseKubeletStreams();
  await expect.poll(() => run.gaps).toBe(1);
  await run.write("again\nexit\n");
  await run.shows(/got again/);
  expect([(await run.ends()).code, run.gaps]).toEqual([7, 1]);
  expect(run.story.join()).not.toContain("disconnected");
});

test("a program that outlives such a stream has its last output read from the log", async () => {
  const { api, node, run, dialled } = await running("echo ready; read -r line; echo result; exit 3");
  api.reachesNode = false;
  api.loseKubeletStreams();
  await dialled();
  // A pod's times are in whole seconds.
  const second = () => Math.floor(Date.now() / 1000);
  await expect.poll(second).toBeGreaterThan(second());
  const container = node.containers.get(run.pod);
  container.child.write(Buffer.from("\n"), () => undefined);
  await container.exited;
  api.reachesNode = true;
  api.failDials();
  expect([(await run.ends()).code, run.gaps]).toEqual([3, 1]);
  expect(await run.seen()).toContain("result");
});

test("a node that cannot be reached takes no input, and makes one gap", async () => {
  const { api, run, dialled } = await running(ECHO);
  api.reachesNode = false;
  for (const socket of api.sockets.clients) socket.terminate();
  for (const isBack of [false, false, true]) {
    await dialled();
    await expect.poll(() => api.dials.at(-1).subresource).toBe("exec");
    await expect(run.write("lost\n")).rejects.toThrow("not attached");
    expect(run.story).not.toContain("connected");
    api.reachesNode = isBack;
    api.failDials();
  }
  await expect.poll(() => run.story.at(-1)).toBe("connected");
  await run.write("again\n");
  await run.shows(/got again/);
  expect(run.gaps).toBe(1);
});

test("a death by signal is reported even if the pod never reaches a final phase", async () => {
  const { node, run } = await running(ECHO);
  node.holdsFinalPhase = true;
  node.containers.get(run.pod).kill("SIGKILL");
  expect([await run.ends(), run.gaps]).toEqual([{ code: 137, signal: null }, 0]);
});
