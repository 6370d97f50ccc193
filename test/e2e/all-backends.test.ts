import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { newUser } from "../support/cli.js";
import { startStandIn } from "../support/docker/stand-in.js";
import { startKubernetes } from "../support/kubernetes/index.js";
import { has } from "../support/programs.js";
import { ROOT } from "../support/scratch.js";
import { handsOn } from "../support/shells.js";
import { startSshd } from "../support/ssh/sshd.js";

const configOf = (config: object) => ({ "agentd.config.json": JSON.stringify(config) });

/** Each is closed after the daemon has ended its sessions, as cleanups run in reverse. */
async function closing<T extends { close(): Promise<void> }>(starting: Promise<T>) {
  const started = await starting;
  onTestFinished(() => started.close());
  return started;
}

test.skipIf(!has("tmux") || !has("sshd") || process.platform !== "linux")(
  "one daemon runs sessions on every backend at once, is killed, and gets them back",
  async () => {
    const [engine, sshd, cluster] = await Promise.all([
      closing(startStandIn()),
      closing(startSshd()),
      closing(startKubernetes()),
    ]);
    const plugins = {
      pty: {},
      tmux: {},
      docker: { options: engine.options },
      ssh: { options: sshd.options },
      kubernetes: { options: cluster.options },
      example: { use: join(ROOT, "docs/example-plugin/index.ts") },
    };
    const user = newUser(configOf({ plugins, policy: { ask: ["echo asked *"] } }));
    const served = await user.serve();
    const onEach = (work: (name: string) => Promise<unknown>) => Promise.all(Object.keys(plugins).map(work));
    const running = (name: string) =>
      expect.poll(() => user.client().sessions.get(name)).toMatchObject({ backend: name, state: "running" });

    await expect
      .poll(async () => (await user.client().plugins()).filter(({ state }) => state !== "ready"))
      .toEqual([]);
    const asked = new Map();
    await onEach(async (name) => {
      await user
        .client()
        .sessions.create({ name, backend: name, command: ["bash", "--norc"], env: { PS1: "$ " } });
      await running(name);
      const agent = handsOn(user.client().asAgent(), name);
      expect(await agent.exec(`kept=${name}; echo on $kept`), name).toMatchObject({
        state: "done",
        output: `on ${name}\n`,
      });
      asked.set(name, await agent.exec("echo asked $kept"));
    });

    served.child.kill("SIGKILL");
    await served.done;
    await user.serve();
    await onEach(async (name) => {
      const client = user.client();
      await running(name);
      expect((await client.sessions.screen(name, { scrollback: 100 })).text, name).toContain(`on ${name}`);
      expect((await client.sessions.health(name)).status, name).toBe("healthy");
      await client.approvals.decide(asked.get(name).approval_id, { decision: "approve" });
      const hands = handsOn(client, name);
      expect(await hands.ended(asked.get(name)), name).toMatchObject({
        state: "done",
        output: `asked ${name}\n`,
      });
      expect((await hands.exec("exit 7")).exit_code, name).toBe(7);
    });
  },
);

test("backends that do not answer hold up neither the start nor others, and are ready once they do", async () => {
  const [engine, cluster] = await Promise.all([closing(startStandIn()), closing(startKubernetes())]);
  await Promise.all([engine.stop(), cluster.stop()]);
  // It takes connections and says nothing, so whatever waited for it would wait for the whole time limit.
  const connections: Socket[] = [];
  const silent = createServer((socket) =>
    connections.push(socket.on("error", () => socket.destroy())),
  ).listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => void [silent.close(), connections.map((socket) => socket.destroy())]);
  const box = { hostname: "127.0.0.1", port: (silent.address() as AddressInfo).port };
  const plugins = {
    docker: { options: engine.options },
    kubernetes: { options: cluster.options },
    ssh: {
      options: { sshFolder: "/nonexistent", identityAgent: false, connectTimeoutMs: 120_000, hosts: { box } },
    },
    pty: {},
  };
  const user = newUser(configOf({ plugins }));
  await user.serve();
  const client = user.client();
  const { id } = await client.sessions.create({ command: ["sh"] });
  await expect.poll(() => client.sessions.get(id)).toMatchObject({ state: "running" });
  expect((await client.commands.exec(id, { command: "echo up" })).output).toBe("up\n");

  const unavailable = { state: "unavailable", reason: expect.any(String), hint: expect.any(String) };
  await expect
    .poll(() => client.plugins())
    .toMatchObject([unavailable, unavailable, unavailable, { state: "ready" }]);
  await expect(client.sessions.create({ backend: "docker" })).rejects.toMatchObject({ status: 503 });
  await Promise.all([engine.start(), cluster.start()]);
  await expect
    .poll(async () => (await client.plugins()).map(({ state }) => state))
    .toEqual(["ready", "ready", "unavailable", "ready"]);
});
