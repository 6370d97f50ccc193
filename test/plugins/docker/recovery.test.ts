import { cpSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, vi } from "vitest";
import { Run } from "../../../core/conformance/run.js";
import plugin from "../../../dist/plugins/docker/index.js";
import { sharedDaemon, startDaemon, type TestDaemon } from "../../support/daemon.js";
import {
  daemonOn,
  ownStandIn,
  somebodysContainer,
  standInTest as test,
} from "../../support/docker/engine.js";
import { startStandIn } from "../../support/docker/stand-in.js";
import { gatesIn } from "../../support/gates.js";
import { scratch } from "../../support/scratch.js";
import { handsOn, openShell } from "../../support/shells.js";

async function setUp() {
  const engine = await ownStandIn();
  const stateDir = scratch();
  const boot = () => daemonOn(engine.options, stateDir);
  const containerOf = (id: string) => engine.state.container(`agentd-${id}`);
  return { engine, stateDir, boot, containerOf, gates: gatesIn(scratch()), daemon: await boot() };
}

const becomes = (daemon: TestDaemon, id: string, state: string) =>
  expect.poll(async () => (await daemon.sessions.get(id)).state).toBe(state);
const wordsOf = (screen: string) => screen.trim().split(/\s+/);

test("an engine that is away is unavailable with the fix, and is ready once it is there", async () => {
  const engine = await ownStandIn();
  await engine.stop();
  vi.stubEnv("DOCKER_HOST", engine.options.host);
  onTestFinished(() => void vi.unstubAllEnvs());
  const daemon = await startDaemon({ backend: "pty", plugins: { pty: {}, docker: {} } });
  const create = () => daemon.http("POST", "/v1/sessions", { backend: "docker", command: ["true"] });
  expect((await create()).body.error).toEqual({
    code: "backend_unavailable",
    message: expect.stringContaining(`${engine.options.host} cannot be reached (ENOENT)`),
    hint: expect.stringContaining("Start Docker"),
  });
  await engine.start();
  await expect.poll(async () => (await create()).status, { interval: 200 }).toBe(201);
});

test("a live session waits for its engine while another has taken its place", async () => {
  const [own, other] = [await ownStandIn(), await ownStandIn()];
  onTestFinished(() => void vi.unstubAllEnvs());
  const context = { options: plugin.options.parse({}), stateDir: scratch(), onClose: onTestFinished };
  const { backend } = plugin.setup(context);
  const find = ({ options }) => {
    vi.stubEnv("DOCKER_HOST", options.host);
    return backend.probe();
  };
  await find(own);
  const run = new Run(30_000);
  const reasons = [];
  run.sink.disconnected = (reason) => reasons.push(reason);
  const launch = {
    id: "a",
    command: ["sh", "-c", "read -r _; exit 7"],
    env: {},
    limits: {},
    cols: 80,
    rows: 24,
  };
  run.process = await backend.start(
    { ...launch, stdio: "terminal", abort: new AbortController().signal },
    run.sink,
  );

  await find(other);
  own.cut();
  await expect.poll(() => run.exit?.reason ?? reasons.at(-1)).toBeDefined();
  expect([run.exit, reasons.at(-1)]).toEqual([undefined, expect.stringContaining(own.options.host)]);
  const connected = new Promise((resolve) => Object.assign(run.sink, { connected: resolve }));
  await find(own);
  await connected;
  await run.write("\r");
  expect(await run.ends()).toMatchObject({ code: 7 });
});

describe("after a restart of the daemon", () => {
  test("a program that ended meanwhile has its status and all its output, with no gap", async () => {
    const { daemon, boot, gates, engine, containerOf } = await setUp();
    const { id } = await daemon.sh(`printf 'one\\ntw'; ${gates.await("go")}; printf 'o\\nthree'; exit 7`);
    await daemon.sees(id, "tw");
    await daemon.close();
    gates.open("go");
    await containerOf(id).ended.promise;

    const next = await boot();
    expect((await next.ends(id)).exit.code).toBe(7);
    expect(wordsOf(await next.sees(id, "three"))).toEqual(["one", "two", "three"]);
    expect(await next.story(id, "gap")).toEqual([]);
    await expect.poll(() => engine.state.containers.size).toBe(0);
  });

  test("an unfinished line that the log lacked is a gap, and nothing is repeated at the next restart", async () => {
    const { daemon, boot, gates, containerOf } = await setUp();
    const away = `${gates.await("a")}; printf 'two\\nlost '; ${gates.mark("printed")}`;
    const { id } = await daemon.sh(
      `echo one; ${away}; read -r _; echo three; ${gates.await("b")}; echo four`,
    );
    await daemon.sees(id, "one");
    await daemon.close();
    gates.open("a");
    await expect.poll(() => containerOf(id).log.entries).toHaveLength(2);

    const second = await boot();
    await becomes(second, id, "running");
    await second.sessions.input(id, { text: "\r" });
    expect(wordsOf(await second.sees(id, "three"))).toEqual(["one", "two", "three"]);
    expect(await second.story(id, "gap")).toHaveLength(1);
    await second.close();
    gates.open("b");
    await containerOf(id).ended.promise;

    const third = await boot();
    expect(wordsOf(await third.sees(id, "four"))).toEqual(["one", "two", "lost", "three", "four"]);
    expect(await third.story(id, "gap")).toHaveLength(2);
  });

  test("a shell whose prompt came meanwhile takes exec again", async () => {
    const { daemon, boot, gates, containerOf } = await setUp();
    const { id, start } = await openShell(daemon, { cwd: undefined });
    await start(`answer=42; echo begun; ${gates.await("go")}; echo over$answer`, "begun");
    await daemon.close();
    gates.open("go");
    await expect.poll(() => Buffer.concat(containerOf(id).log.entries).toString()).toContain("over42");

    const next = await boot();
    await next.sees(id, /over42\s+\$/);
    expect(await handsOn(next.client, id).exec("echo $answer")).toMatchObject({ output: "42\n" });
  });

  test("a container that was removed meanwhile is an end, and one on another engine is not", async () => {
    const { daemon, boot, stateDir, engine, containerOf } = await setUp();
    const { id } = await daemon.sh("exec sleep 600");
    await daemon.close();
    const elsewhere = await daemonOn((await ownStandIn()).options, stateDir);
    await expect.poll(async () => (await elsewhere.sessions.get(id)).reason).toContain(engine.options.host);
    await elsewhere.close();

    await containerOf(id).kill();
    engine.state.containers.clear();
    expect((await (await boot()).ends(id)).reason).toContain("gone");
  });

  test("only this instance's containers are claimed, and a terminal that a crash left is ended", async () => {
    const { daemon, engine, stateDir } = await setUp();
    const foreign = await somebodysContainer(engine.options, {
      "agentd.session": "abc",
      "agentd.owner": "other",
    });
    const own = await daemon.sh("exec sleep 600");
    // As from an image that `docker commit` made of an earlier session's container.
    const { Labels } = engine.state.container(`agentd-${own.id}`).config;
    const copied = await somebodysContainer(engine.options, { ...Labels, "agentd.session": "earlier" });
    await daemon.sh("exec sleep 600", { options: { container: foreign.name } });
    const [terminal] = engine.state.container(foreign.id).execs;
    // A daemon with the plugin's state and an empty store finds what a crash would have left unrecorded.
    const copy = scratch();
    cpSync(join(stateDir, "plugins"), join(copy, "plugins"), { recursive: true });

    const next = await daemonOn(engine.options, copy);
    await becomes(next, own.id, "running");
    await expect.poll(() => terminal.isRunning).toBe(false);
    for (const id of ["abc", "earlier"])
      await expect(next.sessions.get(id)).rejects.toMatchObject({ code: "not_found" });
    await next.close({ all: true });
    expect([await foreign.isRunning(), await copied.isRunning()]).toEqual([true, true]);
  });
});

describe("a lost connection", async () => {
  const engine = await startStandIn();
  afterAll(() => engine.close());
  const daemon = sharedDaemon({ backend: "docker", plugins: { docker: { options: engine.options } } });

  test("is `disconnected`, and the session comes back with the lines that it missed", async () => {
    const gates = gatesIn(scratch());
    const { id } = await daemon.sh(`echo one; ${gates.await("go")}; echo two; read -r code; exit $code`);
    await daemon.sees(id, "one");
    await engine.stop();
    await becomes(daemon, id, "disconnected");
    gates.open("go");
    await expect.poll(() => engine.state.container(`agentd-${id}`).log.entries).toHaveLength(2);
    await engine.start();
    await becomes(daemon, id, "running");
    await daemon.sessions.input(id, { text: "9\r" });
    expect((await daemon.ends(id)).exit.code).toBe(9);
    expect(wordsOf(await daemon.sees(id, "9"))).toEqual(["one", "two", "9"]);
  });

  test("to a proxy that then answers 404 is no end", async () => {
    const { id } = await daemon.sh("echo ready; exec cat");
    await daemon.sees(id, "ready");
    engine.state.isUnrouted = true;
    engine.cut();
    await expect.poll(async () => (await daemon.sessions.get(id)).state).not.toBe("running");
    engine.state.isUnrouted = false;
    expect(await daemon.sessions.get(id)).toMatchObject({ exit: null });
    await becomes(daemon, id, "running");
  });

  test("just before the exit loses no output", async () => {
    const gates = gatesIn(scratch());
    const { id } = await daemon.sh(`echo one; ${gates.await("go")}; echo two`);
    await daemon.sees(id, "one");
    engine.cut();
    gates.open("go");
    await daemon.ends(id);
    expect(wordsOf(await daemon.sees(id, "two"))).toEqual(["one", "two"]);
  });

  test("ends a terminal in a running container, once the engine is back", async () => {
    const { name } = await somebodysContainer(engine.options);
    const { id } = await daemon.sh("exec sleep 600", { options: { container: name } });
    await engine.stop();
    await becomes(daemon, id, "disconnected");
    await engine.start();
    expect((await daemon.ends(id)).reason).toContain("cannot be joined again");
    expect(engine.state.container(name).execs[0].isRunning).toBe(false);
  });
});
