import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { busyboxFolder } from "../../support/busybox.js";
import { startDaemon } from "../../support/daemon.js";
import {
  daemonOn,
  ownStandIn,
  somebodysContainer,
  standInTest as test,
} from "../../support/docker/engine.js";
import { isAlive, processesWith } from "../../support/processes.js";
import { has } from "../../support/programs.js";
import { scratch } from "../../support/scratch.js";

const WHERE = 'echo "in $(pwd -P) as $$."; exec sleep 600';

async function setUp() {
  const engine = await ownStandIn();
  const stateDir = scratch();
  const boot = () => daemonOn(engine.options, stateDir);
  return { engine, stateDir, boot, daemon: await boot() };
}

async function placeOf(daemon, { id }) {
  const [, folder, pid] = /in (.*) as (\d+)\./.exec(await daemon.sees(id, /as \d+\./));
  return { folder, pid: Number(pid) };
}

test("a companion opens in its parent's container after a restart, and ends when that does", async () => {
  const { engine, boot, daemon } = await setUp();
  const workspace = scratch();
  mkdirSync(join(workspace, "sub"));
  const parent = await daemon.sh(WHERE, { caller: { cwd: workspace }, cwd: join(workspace, "sub") });
  const { folder, pid } = await placeOf(daemon, parent);
  await daemon.close();

  const next = await boot();
  await expect.poll(async () => (await next.sessions.get(parent.id)).state).toBe("running");
  const deleted = await next.sh(WHERE, { parent: parent.id });
  const left = await next.sh(WHERE, { parent: deleted.id });
  const places = [await placeOf(next, deleted), await placeOf(next, left)];
  expect(places).toMatchObject([{ folder }, { folder }]);
  expect(await next.sessions.get(left.id)).toMatchObject({
    capabilities: { persistence: false },
    details: { container: `agentd-${parent.id}` },
  });

  await next.sessions.stop(deleted.id);
  await next.http("DELETE", `/v1/sessions/${deleted.id}`);
  expect([pid, places[0].pid, places[1].pid].map(isAlive)).toEqual([true, false, true]);
  await engine.state.container(`agentd-${parent.id}`).kill();
  expect((await next.ends(left.id)).reason).toMatch(/^its container (has stopped|was removed)/);
});

test("a companion of an exec has its user and folder, and their variables are in no URL, command line or file", async () => {
  const { engine, stateDir, daemon } = await setUp();
  const { name } = await somebodysContainer(engine.options);
  const container = engine.state.container(name);
  mkdirSync(container.hostPath("/srv"));
  const secret = `hush-${Math.random()}`;
  const script = `echo "length \${#SECRET}"; ${WHERE}`;
  const request = { options: { container: name, user: "node" }, cwd: "/srv", env: { SECRET: secret } };
  const parent = await daemon.sh(script, request);
  const own = await daemon.sh(script, { env: request.env });
  const companion = await daemon.sh(script, { parent: parent.id });
  expect((await placeOf(daemon, companion)).folder).toBe((await placeOf(daemon, parent)).folder);
  expect(container.execUsers).toEqual(["node", "node"]);

  for (const { id } of [own, companion]) await daemon.sees(id, `length ${secret.length}`);
  expect(processesWith(secret)).toEqual([]);
  expect(JSON.stringify([engine.state.requests, daemon.logged])).not.toContain(secret);
  expect(() => execFileSync("grep", ["-rqF", "-D", "skip", secret, stateDir])).toThrow(
    expect.objectContaining({ status: 1 }),
  );
});

test("a companion that is for people does not hold its parent's token", async () => {
  const { options } = await ownStandIn();
  const server = { publicUrl: "http://127.0.0.1:1" };
  const daemon = await startDaemon({ server, plugins: { docker: { options } } });
  const script = `echo "token <\${AGENTD_TOKEN:+held}>"; exec cat`;
  const parent = await daemon.sh(script);
  await daemon.sees(parent.id, "token <held>");
  const { id } = await daemon.sh(script, { parent: parent.id, audience: "people" });
  expect(await daemon.sees(id, /token <.*>/)).toContain("token <>");
});

test("a companion that fails to start leaves no note for the next daemon", async () => {
  const { daemon, stateDir } = await setUp();
  const bin = scratch();
  // It ends before it has said anything, as when the connection is cut.
  writeFileSync(join(bin, "sh"), '#!/bin/sh\ncase $2 in command*) exit ;; esac\nexec /bin/sh "$@"\n', {
    mode: 0o755,
  });
  const parent = await daemon.sh("exec cat", { env: { PATH: `${bin}:${process.env.PATH}` } });
  await expect(daemon.sessions.create({ parent: parent.id })).rejects.toThrow("sh did not start");
  expect(readdirSync(join(stateDir, "plugins/docker/sessions"))).toEqual([
    expect.stringContaining(parent.id),
  ]);
});

test.runIf(has("busybox"))(
  "with only BusyBox, a companion's job is signalled, and it is stopped",
  async () => {
    const { daemon } = await setUp();
    const parent = await daemon.sh(WHERE, { env: { PATH: busyboxFolder() } });
    const script = `trap : INT; sh -c 'echo begun; exec sleep 600'; ${WHERE}`;
    const companion = await daemon.sh(script, { parent: parent.id });
    await daemon.sees(companion.id, "begun");
    await daemon.sessions.signal(companion.id, "SIGINT");
    const places = [await placeOf(daemon, parent), await placeOf(daemon, companion)];
    await daemon.sessions.stop(companion.id);
    expect(places.map(({ pid }) => isAlive(pid))).toEqual([true, false]);
  },
);
