import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { deferred } from "agentd/plugin";
import { afterAll, describe, expect, onTestFinished } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { standInTest as test } from "../../support/docker/engine.js";
import { startStandIn } from "../../support/docker/stand-in.js";
import { makeFolder, removeFolder, scratch } from "../../support/scratch.js";

const GIB = 1024 ** 3;
const IDLE = "echo ready; exec sleep 600";

const standIn = await startStandIn();
const { state, options: engine } = standIn;
const root = makeFolder();
afterAll(() => standIn.close().finally(() => removeFolder(root)));

const allow = { mounts: [join(root, "work")], images: ["python:*"] };
const daemon = sharedDaemon({
  backend: "docker",
  plugins: {
    docker: { options: engine },
    confined: { use: "docker", options: { ...engine, memory: "1g", allow } },
  },
});

const containerOf = (id: string) => state.container(`agentd-${id}`);
const hasContainer = (id: string) => [...state.containers].some(({ name }) => name === `agentd-${id}`);

function on(backend: string) {
  return {
    configFor: async (request: object) =>
      containerOf((await daemon.sh(IDLE, { backend, ...request })).id).config,
    refusalOf: async (request: object) =>
      (await daemon.http("POST", "/v1/sessions", { backend, ...request })).body.error,
  };
}

const { configFor, refusalOf } = on("docker");

describe("the engine is asked for", () => {
  test("an init, limits, no capabilities and a user that is not root", async () => {
    const workspace = scratch();
    const config = await configFor({ caller: { cwd: workspace } });
    expect(config.User).toMatch(/^[1-9]\d*:\d+$/);
    expect(config.WorkingDir).toBe("/workspace");
    expect(config.HostConfig).toMatchObject({
      Init: true,
      CapDrop: ["ALL"],
      SecurityOpt: ["no-new-privileges"],
      Memory: 2 * GIB,
      MemorySwap: 2 * GIB,
      NanoCpus: 2e9,
      PidsLimit: 1024,
      NetworkMode: "bridge",
      Mounts: [{ Source: workspace, Target: "/workspace", ReadOnly: false }],
    });
  });

  test("a session's own limits, within the engine's CPUs, and no network at all when it is isolated", async () => {
    const { configFor } = on("confined");
    const { HostConfig } = await configFor({ limits: { cpus: 64, pids: 16 }, network: "isolated" });
    expect(HostConfig).toMatchObject({ Memory: GIB, NanoCpus: 4e9, PidsLimit: 16, NetworkMode: "none" });
  });

  test("variables in the body only, which nothing else shows", async () => {
    const { id } = await daemon.sh('[ "$KEY" ] && echo set', { env: { KEY: "hunter2" } });
    await daemon.sees(id, "set");
    const told = [state.requests, daemon.logged, await daemon.ends(id), await daemon.sessions.log(id)];
    expect(JSON.stringify(told)).not.toContain("hunter2");
  });
});

test("a limit that the engine cannot enforce is refused, and a default is dropped with a warning", async () => {
  const usual = { ...state.info };
  onTestFinished(() => void Object.assign(state.info, usual));
  Object.assign(state.info, { MemoryLimit: false, CpuCfsQuota: false, PidsLimit: false });
  for (const limits of [{ memory: "1g" }, { cpus: 1 }, { pids: 9 }])
    expect(await refusalOf({ limits })).toMatchObject({ code: "capability_missing" });
  const { id } = await daemon.sh(IDLE);
  expect((await daemon.sessions.get(id)).capabilities.resource_limits).toBe(false);
  expect(await daemon.story(id, "warning")).toContainEqual(expect.stringContaining("no limit on memory"));
});

test("what the engine refuses is the caller's mistake, in the engine's words", async () => {
  expect(await refusalOf({ limits: { memory: "1m" } })).toEqual({
    code: "invalid_request",
    message: "the engine refused the container: Minimum memory limit allowed is 6MB",
  });
});

test("an out-of-memory kill is reported as one, and the container is then removed", async () => {
  const { id } = await daemon.sh(IDLE, { limits: { memory: "64m" } });
  containerOf(id).observed.OOMKilled = true;
  await containerOf(id).kill();
  expect(await daemon.ends(id)).toMatchObject({
    exit: { code: 137 },
    reason: "out of memory; its limit is 64 MiB",
  });
  await expect.poll(() => hasContainer(id)).toBe(false);
});

test("health is that of the container's own check", async () => {
  const { id } = await daemon.sh(IDLE);
  containerOf(id).observed.Health = {
    Status: "unhealthy",
    Log: [{ Output: "fine" }, { Output: "no answer\n" }],
  };
  expect(await daemon.sessions.health(id)).toEqual({ status: "unhealthy", detail: "no answer" });
});

describe("mounts", () => {
  test("are confined by their real paths", async () => {
    for (const folder of ["work/a", "work-other/b"]) mkdirSync(join(root, folder), { recursive: true });
    symlinkSync(join(root, "work-other"), join(root, "work/out"));
    symlinkSync(join(root, "work/a"), join(root, "in"));
    const { configFor, refusalOf } = on("confined");
    const mounting = (source: string) => ({
      options: { mounts: [{ source: `${root}/${source}`, target: "/m" }] },
    });
    for (const source of ["work-other", "work/../work-other", "work/out", "work/out/b"])
      expect(await refusalOf(mounting(source)), source).toMatchObject({ code: "forbidden" });
    expect(await refusalOf({ caller: { cwd: root } })).toMatchObject({ code: "forbidden" });
    expect((await configFor(mounting("in"))).HostConfig.Mounts).toMatchObject([
      { Source: join(root, "work/a") },
    ]);
    expect(
      (await configFor({ caller: { cwd: root }, options: { workspace: false } })).HostConfig.Mounts,
    ).toEqual([]);
  });

  test("must exist, as must a working folder in one, which the engine would make as root", async () => {
    const caller = { cwd: scratch() };
    const mounts = [{ source: join(caller.cwd, "src"), target: "/m" }];
    expect(await refusalOf({ options: { mounts } })).toMatchObject({ code: "folder_not_found" });
    expect(await refusalOf({ caller, cwd: "src" })).toMatchObject({ code: "folder_not_found" });
    mkdirSync(join(caller.cwd, "src"));
    expect(await configFor({ caller, cwd: "src", options: { workspace: "readonly" } })).toMatchObject({
      WorkingDir: "/workspace/src",
      HostConfig: { Mounts: [{ ReadOnly: true }] },
    });
  });

  test("do not follow a worktree's .git file, and the log says so", async () => {
    const { id } = await daemon.sh(IDLE, { caller: { cwd: scratch({ ".git": `gitdir: ${scratch()}` }) } });
    expect(containerOf(id).config.HostConfig.Mounts).toHaveLength(1);
    expect(await daemon.story(id, "warning")).toContainEqual(expect.stringContaining(".git points outside"));
  });
});

describe("images", () => {
  test("are confined by the allow-list, which then also rules out running containers", async () => {
    const { configFor, refusalOf } = on("confined");
    state.images.add("python:3").add("ruby:3");
    for (const options of [{ image: "ruby:3" }, { image: "python:5000/x" }, { container: "db" }])
      expect(await refusalOf({ options })).toMatchObject({ code: "forbidden" });
    for (const options of [
      { image: "python:3/../ruby:3" },
      { privileged: true },
      { container: "db", image: "a" },
    ])
      expect(await refusalOf({ options })).toMatchObject({ code: "invalid_request" });
    expect((await configFor({ options: { image: "python:3" } })).Image).toBe("python:3");
    expect((await daemon.http("GET", "/plugins/confined/images")).body.images).toMatchObject([
      { name: "node:22", allowed: true, size_bytes: 30_000_000, created_at: "2023-11-14T22:13:20.000Z" },
      { name: "python:3", allowed: true },
      { name: "ruby:3", allowed: false },
    ]);
  });

  test("are pulled by one tag, with progress", async () => {
    state.registry.set("alpine:latest", () => undefined);
    const { id } = await daemon.sh(IDLE, { options: { image: "alpine" } });
    expect(await daemon.story(id, "lifecycle")).toContain("pulling alpine:latest: 1 of 2 layers, 12 MB");
  });

  test("that cannot be had are an error, even after a status of 200", async () => {
    state.registry.set("big:1", () => Promise.reject(new Error("no space left on device")));
    expect(await refusalOf({ options: { image: "big:1" } })).toMatchObject({
      code: "pull_failed",
      message: "the pull of big:1 failed: no space left on device",
    });
    expect((await refusalOf({ options: { image: "typo:1" } })).message).toContain("pull access denied");
    expect(await refusalOf({ options: { image: "big:1", pull: "never" } })).toMatchObject({
      code: "image_not_found",
    });
  });

  test("stop being pulled when the session is stopped", async () => {
    const [begun, dropped] = [deferred(), deferred()];
    state.registry.set("slow:1", (clientLeft) => {
      begun.resolve();
      return clientLeft.then(dropped.resolve);
    });
    const creating = daemon.sessions.create({ name: "slow", options: { image: "slow:1" } });
    await begun.promise;
    await daemon.sessions.stop("slow");
    expect(await creating).toMatchObject({ state: "exited" });
    await dropped.promise;
  });
});

test("a link that a session could have planted is not mounted", async () => {
  const workspace = scratch();
  symlinkSync(scratch(), join(workspace, "data"));
  const options = { mounts: [{ source: join(workspace, "data"), target: "/data" }] };
  expect(await refusalOf({ caller: { cwd: workspace }, options })).toMatchObject({ code: "forbidden" });
});

test("a folder in the workspace can be named by the caller's path, and an agent gets the workspace it was given", async () => {
  const workspace = scratch({ "sub/file": "" });
  const { id } = await daemon.sh(IDLE, { caller: { cwd: workspace }, cwd: join(workspace, "sub") });
  expect(containerOf(id).config.WorkingDir).toBe("/workspace/sub");
  const agent = await daemon.holderOf({ role: "agent", sessions: [id] });
  const child = await agent.sessions.create({ command: ["cat"], caller: { cwd: "/" } });
  expect(containerOf(child.id).config.HostConfig.Mounts).toMatchObject([{ Source: workspace }]);
});
