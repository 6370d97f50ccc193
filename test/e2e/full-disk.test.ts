import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createClient } from "agentd/client";
import { expect, onTestFinished, test } from "vitest";
import { castOf } from "../support/casts.js";
import { CLI } from "../support/cli.js";
import { BACKENDS } from "../support/programs.js";
import { scratch } from "../support/scratch.js";

const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", "/tmp"]).status === 0;

test.skipIf(!canMount).each(BACKENDS)(
  "on a really full disk, %s sessions keep working, and what waited is stored once there is room",
  async (backend) => {
    // A small disk in a mount namespace of the daemon's own, which ends with it.
    const disk = scratch();
    const script = 'mount -t tmpfs -o size=8m none "$AGENTD_HOME" && exec "$@"';
    const env = { PATH: process.env.PATH, HOME: disk, AGENTD_HOME: disk, AGENTD_TOKEN: "a-test-token" };
    const daemon = spawn(
      "unshare",
      ["-rm", "sh", "-c", script, "sh", process.execPath, CLI, "serve", "--port", "0", "--backend", backend],
      { env, cwd: disk },
    );
    daemon.stderr.resume();
    const url = /http\S+/.exec(String(await once(daemon.stdout, "data")))?.[0];
    const client = createClient({ url, token: env.AGENTD_TOKEN });
    onTestFinished(
      async () => void (await Promise.all([once(daemon, "exit"), client.stopDaemon({ all: true })])),
    );
    const { sessions } = client;
    const run = async (script: string) => {
      const { id } = await sessions.create({ command: ["sh", "-c", script], cwd: disk });
      return (await sessions.wait(id, { exit: true })).session;
    };

    const { id } = await sessions.create({
      command: ["sh", "-c", "echo before; read -r line; seq 1 20000; cat"],
    });
    await run("cat /dev/zero >filler");
    await sessions.input(id, { keys: ["Enter"] });
    expect((await sessions.wait(id, { text: "20000" })).matched).toBe(true);
    const started = await run("echo still starts; exit 3");
    expect([started.exit.code, (await sessions.screen(started.id)).text]).toEqual([3, "still starts"]);
    expect((await sessions.get(id)).warnings.join("\n")).toMatch(
      /not being recorded[\s\S]*store cannot be written/,
    );

    await run("rm filler");
    await expect
      .poll(async () => (await sessions.input(id, { text: "." })).warnings, { interval: 200 })
      .toEqual([]);
    expect((await sessions.log(started.id, { kind: "lifecycle" })).entries.at(-1).text).toBe(
      "exited with code 3",
    );
    expect(await castOf(client, id)).toMatchObject({
      output: expect.stringMatching(/^before[\s\S]*\.$/),
      markers: [expect.stringMatching(/^gap/)],
    });
    await expect.poll(async () => (await sessions.get(started.id)).warnings.join()).not.toContain("screen");
    expect((await sessions.screen(started.id)).text).toBe("still starts");
  },
);
