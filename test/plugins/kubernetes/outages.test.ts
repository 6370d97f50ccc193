import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, vi } from "vitest";
import { startDaemon } from "../../support/daemon.js";
import { standInTest as test } from "../../support/kubernetes/index.js";
import { scratch } from "../../support/scratch.js";
import { ECHO, openBackend, ownCluster } from "./subject.js";

function setKubeconfig(...paths: string[]) {
  vi.stubEnv("KUBECONFIG", paths.join(delimiter));
  onTestFinished(() => vi.unstubAllEnvs());
}

describe("availability", () => {
  test("with no credentials it is unavailable, and tries no default server", async () => {
    expect(await openBackend({}).backend.probe()).toEqual({
      available: false,
      reason: "there is no kubeconfig at /nonexistent/kubeconfig",
      hint: expect.stringContaining("KUBECONFIG"),
    });
  });

  test("follows the kubeconfig as it is mended, over TLS", async () => {
    const { options, api } = await ownCluster({ tls: true });
    const sound = readFileSync(options.kubeconfig, "utf8");
    const path = join(scratch(), "config");
    setKubeconfig("/nonexistent/first", join(scratch({ empty: "" }), "empty"), path, options.kubeconfig);
    const { backend, start } = openBackend({});
    expect(api.requests).toEqual([]);
    for (const [text, reason] of [
      ["users: [token: hunter2", /^\S+ is not a kubeconfig: .*$/],
      [sound.replace('"current-context":"test"', '"current-context":"gone"'), /context "gone"/],
      [sound.replace("certificate-authority", "unknown"), /self-signed certificate/],
      [sound.replace("stand-in-token", "expired"), /401/],
      [sound.replace("agentd-sessions", "other"), /403.*cannot list/],
    ]) {
      writeFileSync(path, text);
      expect(await backend.probe()).toMatchObject({
        reason: expect.stringMatching(reason),
        hint: expect.any(String),
      });
    }
    writeFileSync(path, sound);
    await (await start(ECHO)).shows(/ready/);
  });

  test("a daemon starts without its cluster, and gets it and its session back", async () => {
    const cluster = await ownCluster();
    const config = { plugins: { pty: {}, kubernetes: { options: cluster.options } } };
    const first = await startDaemon(config);
    const { id } = await first.sh(ECHO, { backend: "kubernetes" });
    await first.sees(id, "ready");
    await first.close();
    await cluster.stop();

    const second = await startDaemon(config, first.stateDir);
    await expect(second.sh("true", { backend: "kubernetes" })).rejects.toMatchObject({
      code: "backend_unavailable",
      message: expect.stringContaining("ECONNREFUSED"),
    });
    await cluster.start();
    await expect.poll(async () => (await second.sessions.get(id)).state).toBe("running");
    await second.sessions.input(id, { text: "again\n" });
    expect(await second.sees(id, "got again")).toContain("ready");
    expect(await second.story(id, "gap")).toHaveLength(1);
  });
});

describe("an attach", () => {
  test("that breaks is not an exit: it reconnects, marks the gap, and keeps the size", async () => {
    const cluster = await ownCluster();
    const run = await openBackend(cluster.options).start("echo ready; read -r line; stty size");
    await run.shows(/ready/);
    await cluster.stop();
    await expect.poll(() => run.story.at(-1)).toMatch(/^disconnected/);
    expect(await run.process.health()).toMatchObject({ status: "unknown" });
    await expect(run.write("lost\n")).rejects.toThrow("not attached");
    run.process.resize(61, 17);
    await cluster.start();
    await expect.poll(() => run.story.at(-1)).toBe("connected");
    await run.write("\n");
    await run.shows(/17 61/);
    expect([(await run.ends()).code, run.gaps]).toEqual([0, 1]);
  });

  test("is kept alive while idle, and replaced when it stalls", async () => {
    const { options, api } = await ownCluster();
    const run = await openBackend({ ...options, keepaliveMs: 200 }).start(ECHO);
    const [socket] = api.sockets.clients;
    await Promise.race([once(socket, "ping"), once(socket, "close")]);
    socket.pause();
    await expect.poll(() => run.story).toContain("connected");
    expect(run.story).toContain("disconnected: the cluster stopped answering");
  });

  test("that is held back still gives every byte before the exit", async () => {
    const { options, store } = await ownCluster();
    const run = await openBackend(options).start("read -r line; printf last");
    run.process.pause();
    await run.write("\n");
    await expect.poll(async () => (await run.process.health()).detail).toBe("it has ended");
    expect([run.exit, store.get("pods", run.pod).status.phase]).toEqual([undefined, "Succeeded"]);
    run.process.resume();
    await run.ends();
    expect([run.output.toString(), run.gaps]).toEqual(["\r\nlast", 0]);
  });
});

test("one watch serves all sessions, and resumes after 410 Gone", async () => {
  const { options, api, store } = await ownCluster();
  const { start } = openBackend(options);
  const [kept, lost, ending] = await Promise.all([start(ECHO), start(ECHO), start(ECHO)]);
  expect(api.requests.filter((request) => request === "watch pods")).toHaveLength(1);

  // While the watch hears nothing, one pod turns unready and another vanishes; then that history is dropped.
  store.removeAllListeners("event");
  const vanished = store.get("pods", lost.pod);
  store.get("pods", kept.pod).status.conditions = [
    { type: "Ready", status: "False", reason: "NodeNotReady" },
  ];
  store.remove(vanished);
  store.compact();
  for (const watch of api.watches) watch.end();
  await expect.poll(() => kept.process.health()).toEqual({ status: "unhealthy", detail: "NodeNotReady" });
  await lost.write("exit\n");
  expect(await lost.ends()).toMatchObject({ code: null, reason: "its pod was deleted" });
  await ending.write("exit\n");
  expect(await ending.ends()).toMatchObject({ code: 7 });
  expect(api.watches.size).toBe(1);
});

describe("recovery", () => {
  test("gives the exit and last output of a program that ended meanwhile", async () => {
    const { options, node } = await ownCluster();
    const before = openBackend(options);
    const { process, pod } = await before.start("read -r line; echo farewell; exit 7");
    before.close();
    node.containers.get(pod).child.write(Buffer.from("\n"), () => undefined);
    await node.containers.get(pod).exited;
    const run = await openBackend(options, before.stateDir).recover(process.handle);
    expect([(await run.ends()).code, run.gaps, await run.seen()]).toEqual([7, 1, "\r\nfarewell\r\n"]);
  });

  test("takes a proxy's 404 for an outage, and only the cluster's for a pod that is gone", async () => {
    const { options, api } = await ownCluster();
    const { start, recover } = openBackend(options);
    const { handle } = (await start(ECHO)).process;
    api.isUnrouted = true;
    await expect(recover(handle)).rejects.toThrow("404 page not found");
    api.isUnrouted = false;
    expect((await recover({ ...handle, session: "gone" })).process).toBeUndefined();
  });

  test("removes a pod that was still waiting for its Secret", async () => {
    const { options, store, node } = await ownCluster();
    const metadata = { name: "agentd-cut" };
    store.create("pods", { metadata, spec: { schedulingGates: [{ name: "agentd/preparing" }] }, status: {} });
    const { start, recover } = openBackend(options);
    const { handle } = (await start(ECHO)).process;
    expect((await recover({ ...handle, session: "cut", pid: null })).process).toBeUndefined();
    expect([store.objects.pods.has("agentd-cut"), node.containers.has("agentd-cut")]).toEqual([false, false]);
    await expect(recover({ ...handle, namespace: "other" })).rejects.toThrow("its pod is in namespace other");
  });
});
