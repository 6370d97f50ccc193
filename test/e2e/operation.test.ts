import { execFileSync, spawn } from "node:child_process";
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "agentd/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { newUser } from "../support/cli.js";
import { startDaemon } from "../support/daemon.js";
import { freePort } from "../support/ports.js";
import { isAlive } from "../support/processes.js";
import { BACKENDS, has } from "../support/programs.js";
import { longTest, variantsOf } from "../support/scale.js";
import { ROOT, scratch } from "../support/scratch.js";

const example = (name: string) => readFileSync(join(ROOT, "config/examples", name), "utf8");
const CONFIG = ".config/agentd/agentd.config.json";

describe("stop and restart", () => {
  test("stop leaves sessions running and says so; stop --all ends them, with or without a daemon", async () => {
    const user = newUser({}, { AGENTD_BACKEND: "pty" });
    const pid = Number(JSON.parse(await user.ok(["run", "--json", "cat"])).details.pid);
    expect(await user.ok(["stop"])).toMatch(/1 session keeps running.*agentd stop --all/);
    expect([await user.ok(["stop"]), isAlive(pid)]).toEqual(["agentd: no daemon is running", true]);
    expect([await user.ok(["stop", "--all"]), isAlive(pid)]).toEqual([
      "agentd: stopped; 1 session ended",
      false,
    ]);
  });

  test("restart stops nothing while the config is bad, and then takes the new one", async () => {
    const user = newUser({ [CONFIG]: '{ "backend": "pty" }' });
    const id = await user.ok(["run", "-d", "cat"]);
    const { pid, url } = user.record();
    for (const bad of [
      "{",
      '{ "bakend": "pty" }',
      '{ "backend": "tmux", "plugins": { "tmux": { "options": { "binary": "none" } } } }',
    ]) {
      writeFileSync(join(user.home, CONFIG), bad);
      expect(await user.agentd(["restart"])).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("nothing was stopped"),
      });
    }
    expect((await user.client().daemon()).pid).toBe(pid);

    writeFileSync(join(user.home, CONFIG), '{ "plugins": { "pty": {}, "added": { "use": "pty" } } }');
    expect(await user.ok(["restart"])).toBe(`agentd: restarted on ${url}, with 1 live session`);
    expect(await user.ok(["plugins"])).toContain("added");
    await expect.poll(() => user.client().sessions.get(id)).toMatchObject({ state: "running" });
  });

  longTest("restart --force gets past a plugin that cannot be set up twice", async () => {
    const exclusive = `import { mkdirSync, rmdirSync } from "node:fs";
      import pty from ${JSON.stringify(join(ROOT, "dist/plugins/pty/index.js"))};
      const lock = process.env.HOME + "/lock";
      export default { ...pty, setup(context) { mkdirSync(lock); context.onClose(() => rmdirSync(lock)); return pty.setup(context); } };`;
    const user = newUser({
      [CONFIG]: '{ "plugins": { "only": { "use": "./only.mjs" } } }',
      ".config/agentd/only.mjs": exclusive,
    });
    await user.ok(["run", "-d", "cat"]);
    expect(await user.agentd(["restart"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--force"),
    });
    expect(await user.ok(["restart", "--force"])).toContain("with 1 live session");
  });

  longTest("stop --all fails, and says so, when it cannot reach a session", async () => {
    const user = newUser({ [CONFIG]: '{ "plugins": { "mine": { "use": "pty" } } }' });
    const pid = Number(JSON.parse(await user.ok(["run", "--json", "cat"])).details.pid);
    await user.ok(["stop"]);
    writeFileSync(join(user.home, CONFIG), '{ "plugins": { "pty": {} } }');
    expect(await user.agentd(["stop", "--all"])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("1 session could not be reached"),
    });
    writeFileSync(join(user.home, CONFIG), '{ "plugins": { "mine": { "use": "pty" } } }');
    await user.ok(["stop", "--all"]);
    expect(isAlive(pid)).toBe(false);
  });

  longTest(
    "a daemon that run starts without the last one's config says so, and expires nothing",
    async () => {
      const user = newUser({
        "mine.json": "{}",
        [CONFIG]: '{ "backend": "pty", "retention": { "days": 1e-9 } }',
      });
      await user.ok(["restart", "--config", "mine.json"]);
      await user.ok(["run", "--name", "old", "true"]);
      await user.ok(["stop"]);
      expect((await user.agentd(["run", "true"])).stderr).toContain(
        `agentd restart --config ${join(user.home, "mine.json")}`,
      );
      await user.ok(["show", "old"]);
    },
  );

  test("the token is not sent to the port of a dead daemon whose pid has been reused", async () => {
    const user = newUser();
    const { child, done } = await user.serve();
    const record = user.record();
    child.kill("SIGKILL");
    await done;
    writeFileSync(join(user.stateDir, "daemon.json"), JSON.stringify({ ...record, pid: process.pid }));
    expect((await user.agentd(["ls"])).stderr).toContain("no daemon is running");
  });

  test.each(variantsOf(BACKENDS))(
    "after an upgrade that removed the old files, the new daemon drives the old %s sessions",
    async (backend) => {
      const user = newUser({}, { AGENTD_BACKEND: backend });
      const old = scratch();
      for (const name of ["dist", "package.json"])
        cpSync(join(ROOT, name), join(old, name), { recursive: true });
      symlinkSync(join(ROOT, "node_modules"), join(old, "node_modules"));
      execFileSync(process.execPath, [join(old, "dist/core/cli/main.js"), "run", "-d", "--name", "old"], {
        env: user.env,
        cwd: user.home,
      });
      for (const name of ["dist", "node_modules"]) rmSync(join(old, name), { recursive: true });

      await user.ok(["restart"]);
      expect(await user.ok(["run", "echo", "new"])).toBe("new");
      await user.client().sessions.resize("old", { cols: 55, rows: 11 });
      await user.ok(["send", "old", `until [ "$(stty size)" = "11 55" ]; do sleep 0.05; done; exit 5`]);
      expect((await user.agentd(["wait", "old"])).status).toBe(5);
    },
  );

  test("the service examples' command is restarted by its supervisor, and spares the sessions", async () => {
    const [unit, plist] = [example("agentd.service"), example("dev.agentd.plist")];
    expect(unit).toMatch(/^KillMode=process$/m);
    expect(plist).toMatch(/<key>AbandonProcessGroup<\/key>\s*<true\/>/);
    const args = /^ExecStart=\S+ serve (.*)$/m.exec(unit)[1].split(" ");
    expect(plist.replace(/\s/g, "")).toContain(
      `${["serve", ...args].map((word) => `<string>${word}</string>`).join("")}</array>`,
    );

    const user = newUser({}, { AGENTD_BACKEND: "pty" });
    const first = await user.serve(args);
    const id = await user.ok(["run", "-d", "cat"]);
    const restarting = user.ok(["restart"]);
    expect((await first.done).status).toBe(75);
    const second = await user.serve(args);
    expect(await restarting).toContain("with 1 live session");
    expect(user.record().pid).toBe(second.child.pid);
    await expect.poll(() => user.client().sessions.get(id)).toMatchObject({ state: "running" });
  });
});

test("the daemon's log is JSON, with secrets redacted from what a plugin logs", async () => {
  const contexts = [];
  const noisy = { name: "noisy", apiVersion: 1, setup: (context) => void contexts.push(context) };
  const daemon = await startDaemon({ plugins: { pty: {}, noisy: { use: noisy } } });
  contexts[0].log.error(
    {
      launch: { env: { KEY: "planted" } },
      password: "planted",
      kept: 1,
      err: new Error("sent Bearer planted"),
    },
    `the token is ${daemon.token}`,
  );
  expect(JSON.parse(daemon.logged.at(-1))).toMatchObject({
    level: "error",
    plugin: "noisy",
    kept: 1,
    msg: "the token is [redacted]",
  });
  expect(daemon.logged.join("")).not.toContain("planted");
});

test("/metrics counts sessions and output in Prometheus's format", async () => {
  const daemon = await startDaemon({ backend: "pty" });
  await daemon.sh("cat");
  await daemon.ends((await daemon.sh("printf 12345")).id);
  const lines = (await daemon.http("GET", "/metrics")).body.trim().split("\n");
  expect(lines).toEqual(
    expect.arrayContaining([
      'agentd_sessions{backend="pty",state="running"} 1',
      'agentd_sessions{backend="pty",state="exited"} 1',
      "agentd_output_bytes_total 5",
    ]),
  );
  expect(lines.filter((line) => !/^(# (HELP|TYPE) \w+ .+|\w+(\{.*\})? [\d.]+)$/.test(line))).toEqual([]);
});

test.skipIf(!has("openssl"))(
  "with TLS, the CLI, sockets and plugins' clients work, and a stranger's certificate is not trusted",
  async () => {
    const user = newUser({
      [CONFIG]: JSON.stringify({ backend: "pty", server: { tls: { cert: "cert.pem", key: "key.pem" } } }),
    });
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=box.test -keyout key.pem -out cert.pem";
    execFileSync("openssl", request.split(" "), { cwd: join(user.home, ".config/agentd"), stdio: "ignore" });
    expect(await user.ok(["run", "echo", "secure"])).toBe("secure");
    const { url, token } = user.endpoint();
    expect(url).toMatch(/^https:/);
    const id = await user.ok(["run", "-d", "cat"]);
    expect(await user.client().request("GET", `/plugins/pty/sessions/${id}/processes`)).toMatchObject({
      processes: [{ command: ["cat"] }],
    });
    await expect(createClient({ url, token }).plugins()).rejects.toThrow(/self.signed/);
  },
);

describe.skipIf(!has("nginx"))("behind nginx under a path prefix", () => {
  test.each([
    ["left on, as in the example", ""],
    ["stripped", "/"],
  ])("that is %s, requests, sockets and events work, also across a restart", async (_how, slash) => {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}/agentd`;
    const config = { backend: "pty", server: { publicUrl: url } };
    const daemon = await startDaemon(config);
    const folder = scratch({
      "site.conf": example("nginx.conf").replace("http://127.0.0.1:7420", daemon.url + slash),
    });
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
      .map((kind) => `${kind}_temp_path ${folder}/${kind};`)
      .join(" ");
    writeFileSync(
      join(folder, "nginx.conf"),
      `daemon off; master_process off; pid ${folder}/pid; events {}
       http { access_log off; ${temporary} server { listen 127.0.0.1:${port}; include ${folder}/site.conf; } }`,
    );
    const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { stdio: "ignore" });
    onTestFinished(() => void nginx.kill("SIGKILL"));
    await expect.poll(async () => (await fetch(`${url}/health`)).status).toBe(200);

    const client = createClient({ url, token: daemon.token });
    const { id } = await client.sessions.create({
      name: "a/b c",
      command: ["sh", "-c", "echo ready; read -r line; echo got $line"],
    });
    const events = client.events({ after: 0, signal: AbortSignal.timeout(60_000) });
    expect((await events.next()).value.type).toBe("session.created");
    expect(await client.request("GET", `/plugins/pty/sessions/${id}/processes`)).toHaveProperty("processes");
    const user = newUser({}, { AGENTD_URL: url, AGENTD_TOKEN: daemon.token });
    const attached = user.launch(["attach", id]);
    await expect.poll(() => attached.result.stdout).toContain("ready");

    await daemon.close();
    const listing = client.sessions.list();
    await startDaemon(config, daemon.stateDir);
    expect(await listing).toHaveLength(1);
    await expect.poll(() => attached.result.stderr).toContain("interrupted");
    attached.child.stdin.write("it\n");
    expect(await attached.done).toMatchObject({ status: 0, stdout: expect.stringContaining("got it") });
    for await (const { type } of events) if (type === "session.exited") break;
  });
});
