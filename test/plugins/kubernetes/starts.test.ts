import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startDaemon } from "../../support/daemon.js";
import { Failure } from "../../support/kubernetes/admission.js";
import { standInTest as test } from "../../support/kubernetes/index.js";
import { scratch } from "../../support/scratch.js";
import { ECHO, openBackend, ownCluster } from "./subject.js";

const objectsIn = ({ store }) => Object.values(store.objects).flatMap((objects) => [...objects.keys()]);

test("a start that fails in an outage has its pod deleted once the cluster is back", async () => {
  const cluster = await ownCluster();
  cluster.api.reachesNode = false;
  const abort = new AbortController();
  const start = openBackend(cluster.options).start(ECHO, { abort: abort.signal });
  await expect.poll(() => cluster.api.dials).toHaveLength(1);
  await cluster.stop();
  abort.abort();
  await expect(start).rejects.toThrow();
  expect(objectsIn(cluster)).toHaveLength(2);
  await cluster.start();
  await expect.poll(() => objectsIn(cluster)).toEqual([]);
});

test("the next daemon deletes a pod whose launcher still waits, and its program never runs", async () => {
  const cluster = await ownCluster();
  const { api, options } = cluster;
  const config = { plugins: { pty: {}, kubernetes: { options } } };
  const ran = join(scratch(), "ran");
  const first = await startDaemon(config);
  api.reachesNode = false;
  api.forbidden = "delete pods";
  const start = Promise.allSettled([
    first.sessions.create({ command: ["touch", ran], backend: "kubernetes" }),
  ]);
  await expect.poll(() => api.dials).toHaveLength(1);
  await first.close();
  await start;
  expect(objectsIn(cluster)).toHaveLength(2);
  api.reachesNode = true;
  api.forbidden = undefined;
  expect(await openBackend(options).backend.list()).toEqual([]);

  const second = await startDaemon(config, first.stateDir);
  await expect.poll(() => objectsIn(cluster)).toEqual([]);
  const id = [...cluster.node.containers.keys()][0].replace("agentd-", "");
  await second.ends(id);
  expect(existsSync(ran)).toBe(false);
});

test("an orphan whose program had begun is kept, and takes input", async () => {
  const { options } = await ownCluster();
  const before = openBackend(options);
  await (await before.start(ECHO)).shows(/ready/);
  before.close();
  const after = openBackend(options, before.stateDir);
  const [{ handle }] = await after.backend.list();
  const run = await after.recover(handle);
  await expect.poll(() => run.process.health()).toEqual({ status: "healthy" });
  await run.write("again\n");
  await run.shows(/got again/);
});

test("an image that cannot be pulled has the code that it has on Docker", async () => {
  const { start } = openBackend((await ownCluster()).options);
  await expect(start(ECHO, { options: { image: "missing.example/none" } })).rejects.toMatchObject({
    code: "pull_failed",
    status: 400,
  });
});

test("an ended pod whose deletion fails is deleted later", async () => {
  const cluster = await ownCluster();
  const run = await openBackend(cluster.options).start("exit 3");
  await run.ends();
  cluster.api.forbidden = "delete pods";
  await run.process.release();
  cluster.api.forbidden = undefined;
  await expect.poll(() => objectsIn(cluster)).toEqual([]);
});

test("a session starts and ends though the watch has died in silence", async () => {
  const { options, api, store } = await ownCluster();
  const { start } = openBackend(options);
  await start(ECHO);
  await expect.poll(() => api.watches.size).toBe(1);
  store.removeAllListeners("event");
  expect(await (await start("exit 3")).ends()).toMatchObject({ code: 3 });
});

test("a creation is tried again after a conflict or a busy server, but not if its name is taken", async () => {
  const { options, api } = await ownCluster();
  const { start } = openBackend(options);
  api.refusals.push(new Failure(409, "quota changed", "Conflict"), new Failure(429, "busy"));
  await (await start(ECHO)).shows(/ready/);
  api.refusals.push(new Failure(409, "taken", "AlreadyExists"));
  await expect(start(ECHO)).rejects.toThrow("409: taken");
});

test("a stuck login program runs once, and starts that give up on it say what to do", async () => {
  const { options } = await ownCluster();
  const runs = join(scratch(), "runs");
  const config = JSON.parse(readFileSync(options.kubeconfig, "utf8"));
  const args = ["-c", 'echo run >> "$0"; while [ -e "$0" ]; do sleep 0.1; done', runs];
  config.users[0].user = { exec: { apiVersion: "client.authentication.k8s.io/v1", command: "sh", args } };
  writeFileSync(options.kubeconfig, JSON.stringify(config));
  const { start } = openBackend({ ...options, startTimeoutMs: 200 });
  const stuck = { message: expect.stringContaining("login"), hint: expect.stringContaining("kubectl") };
  await Promise.all([1, 2].map(() => expect(start(ECHO)).rejects.toMatchObject(stuck)));
  await expect.poll(() => existsSync(runs) && readFileSync(runs, "utf8")).toBe("run\n");
});
