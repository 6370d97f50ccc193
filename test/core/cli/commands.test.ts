import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { newUser, pathWithOnly } from "../../support/cli.js";
import { BACKENDS, has } from "../../support/programs.js";
import { LONG, longTest, testOn } from "../../support/scale.js";
import { ROOT } from "../../support/scratch.js";

describe.each(BACKENDS)("on %s", (backend) => {
  testOn(backend)(
    "run starts a daemon, relays input and every byte of output, and exits with the program's status",
    async () => {
      const { agentd } = newUser({}, { AGENTD_BACKEND: backend });
      const lines = Array.from({ length: 20_000 }, (_, index) => `${index + 1}\r\n`).join("");
      expect(await agentd(["run", "--", "sh", "-c", "seq 1 20000; exit 3"])).toEqual({
        stdout: lines,
        stderr: "",
        status: 3,
      });
      expect((await agentd(["run", "sh", "-c", "kill -TERM $$"])).status).toBe(143);
      expect(await agentd(["run", "tr", "a-z", "A-Z"], { input: "shout" })).toMatchObject({
        stdout: expect.stringContaining("SHOUT"),
        status: 0,
      });
      expect(await agentd(["run", "no-such-program"])).toMatchObject({
        stderr: expect.stringContaining('"no-such-program"'),
        status: 127,
      });
    },
  );

  testOn(backend)(
    "run uses the caller's folder and variables, and not those of the terminal that started the daemon",
    async () => {
      const { ok, home } = newUser({ "second/file": "" }, { AGENTD_BACKEND: backend });
      await ok(["run", "-d", "cat"], { env: { FIRST: "1" } });
      const script = 'echo "$(pwd) first=$FIRST second=$SECOND third=$THIRD"';
      const output = await ok(["run", "-e", "THIRD=a=b", "sh", "-c", script], {
        cwd: join(home, "second"),
        env: { SECOND: "2" },
      });
      expect(output).toBe(`${home}/second first= second=2 third=a=b`);
    },
  );
});

describe("run in a pipeline", () => {
  const user = () => newUser({}, { AGENTD_BACKEND: "pty" });

  test("relays more input than the daemon queues, while the program is printing it", async () => {
    const { launch } = user();
    const input = "0123456789abcdef".repeat(600_000);
    const { child, result, done } = launch([
      "run",
      "sh",
      "-c",
      `stty raw -echo; printf ready; head -c ${input.length}`,
    ]);
    await expect.poll(() => result.stdout).toBe("ready");
    child.stdin.write(input);
    const { status, stdout } = await done;
    expect([status, stdout === `ready${input}`]).toEqual([0, true]);
  });

  test("ends its program when the reader leaves, and passes an interrupt on", async () => {
    const { launch, ok } = user();
    const [flood, sleeper] = [
      launch(["run", "yes"]),
      launch(["run", "sh", "-c", "echo ready; exec sleep 300"]),
    ];
    await once(flood.child.stdout, "data");
    flood.child.stdout.destroy();
    await expect.poll(() => sleeper.result.stdout).toContain("ready");
    sleeper.child.kill("SIGINT");
    expect([(await flood.done).status, (await sleeper.done).status]).toEqual([141, 130]);
    expect(JSON.parse(await ok(["ls", "--json", "--state", "running"])).sessions).toEqual([]);
  });

  longTest("leaves out what npx added to the environment", async () => {
    const PATH = `/a/node_modules/.bin:/node_modules/.bin:/npm/lib/node-gyp-bin:${process.env.PATH}`;
    const output = await user().ok(["run", "sh", "-c", 'echo "$npm_config_prefix$INIT_CWD$PATH"'], {
      env: { PATH, npm_command: "exec", npm_config_prefix: "/usr", INIT_CWD: "/a" },
    });
    expect(output).toBe(process.env.PATH);
  });
});

describe("the session commands", () => {
  test("drive a detached session from start to end", async () => {
    const { ok, agentd } = newUser({}, { AGENTD_BACKEND: "pty" });
    const id = await ok(["run", "-d", "--name", "web", "--label", "team=a"]);
    await ok(["send", "web", "echo", "$((6 * 7))"]);
    await ok(["wait", "web", "--text", "42"]);
    await ok(["send", "web"], { input: "echo piped$((1 + 1))\n" });
    await ok(["wait", "web", "--regex", "piped2$"]);
    expect(await ok(["screen", "web"])).toContain("42");
    expect(await ok(["ls"])).toMatch(
      new RegExp(`^ID +NAME +BACKEND +STATE +AGE +COMMAND\n${id} +web +pty +running +\\d+s +/bin/sh$`),
    );
    expect(JSON.parse(await ok(["ls", "--json", "--label", "team=b"]))).toEqual({ sessions: [] });
    expect(await ok(["show", "web"])).toMatch(/labels +team=a/);
    expect((await agentd(["wait", "web", "--timeout", "50ms"])).status).toBe(124);

    await ok(["send", "web", "exit 7", "--keys", "Enter"]);
    expect((await agentd(["wait", "web"])).status).toBe(7);
    expect(await agentd(["attach", "web"])).toMatchObject({
      stdout: expect.stringContaining("piped2\r\n"),
      status: 7,
    });
    expect(await agentd(["kill", "--rm", "nothing", "web"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('"nothing"'),
    });
    expect(JSON.parse(await ok(["ls", "--json"])).sessions).toEqual([]);
  });

  longTest("print no escape sequence that a session's name or command holds", async () => {
    const { ok } = newUser({}, { AGENTD_BACKEND: "pty" });
    const id = await ok(["run", "-d", "--name", "a\x1b[2Jb\n", "echo", "\x1b]0;x\x07"]);
    expect((await ok(["ls"])) + (await ok(["show", id]))).not.toMatch(/[\x1b\x07]/);
  });

  test("explain what a backend's capabilities do not allow", async () => {
    const plugin = `export default { name: "mute", apiVersion: 1, capabilities: {}, setup: () => ({ backend: {
      start: async (launch, sink) => ({ stop: async () => sink.exited({}), readScreen: async () => "all quiet" }) } }) };`;
    const { agentd, ok } = newUser({
      ".config/agentd/agentd.config.json": '{ "plugins": { "mute": { "use": "./mute.mjs" } } }',
      ".config/agentd/mute.mjs": plugin,
    });
    expect(await agentd(["run", "--name", "m"])).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/stays detached.*agentd screen m/),
    });
    expect(await ok(["screen", "m"])).toBe("all quiet");
    expect((await agentd(["attach", "m"])).stderr).toMatch(/lacks terminal_streaming\n.*agentd screen/);
    expect((await agentd(["send", "m", "x"])).stderr).toContain("lacks interactive");
    expect((await agentd(["run", "--memory", "1g"])).stderr).toMatch(/lacks resource_limits\n.*agentd info/);
    expect((await agentd(["worktrees"])).stderr).toContain(
      'needs the plugin "worktree", which is not configured',
    );
    expect(await ok(["info"])).toMatch(/CAPABILITY +mute .*\nterminal_streaming +no/);
  });

  test("say what to do when no daemon runs, and start none", async () => {
    const { agentd, stateDir } = newUser();
    expect(await agentd(["ls"])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/no daemon is running.*\n.*agentd run/),
    });
    expect(existsSync(stateDir)).toBe(false);
  });
});

describe("the daemon that run starts", () => {
  test("is one, however many start at once", async () => {
    const { ok } = newUser({}, { AGENTD_BACKEND: "pty" });
    await Promise.all([1, 2, 3].map(() => ok(["run", "-d", "cat"])));
    expect(JSON.parse(await ok(["ls", "--json"])).sessions).toHaveLength(3);
  });

  test("never runs the current folder's config", async () => {
    const { ok } = newUser({
      "agentd.config.ts": 'throw new Error("ran");',
      "repo/agentd.config.ts": 'throw new Error("ran");',
    });
    expect(await ok(["run", "--backend", "pty", "echo", "safe"])).toBe("safe");
  });

  test("falls back on pty without tmux, and says so once", async () => {
    const { agentd } = newUser({}, { PATH: pathWithOnly("echo") });
    expect(await agentd(["run", "echo", "hi"])).toMatchObject({
      stdout: "hi\r\n",
      stderr: expect.stringMatching(/^agentd: .*tmux is not installed.* pty\n$/),
    });
    expect((await agentd(["run", "echo", "hi"])).stderr).toBe("");
    const doctor = await agentd(["doctor"]);
    expect([doctor.status, doctor.stdout]).toEqual([
      0,
      expect.stringMatching(/warn +tmux +unavailable: tmux is not installed\n +Install it/),
    ]);
  });

  test.runIf(LONG && has("tmux"))("is shown by doctor to be out of date once tmux is installed", async () => {
    const { ok } = newUser();
    await ok(["run", "echo"], { env: { PATH: pathWithOnly("echo") } });
    expect(await ok(["doctor"])).toMatch(
      /warn +daemon +the running daemon differs.*tmux unavailable.*\n +`agentd restart`/,
    );
    await ok(["restart"]);
    expect(await ok(["doctor"])).not.toContain("warn");
  });

  test("reports its config's mistakes to the one who started it", async () => {
    const { agentd } = newUser({}, { AGENTD_BACKEND: "ptty" });
    expect(await agentd(["run"])).toMatchObject({
      status: 1,
      stderr:
        'agentd: backend "ptty" is not configured (from AGENTD_BACKEND)\n  Did you mean "pty"? Configured: tmux, pty, auto.\n',
    });
    expect((await agentd(["doctor"])).status).toBe(1);
  });

  test.each(BACKENDS)("runs %s from a state folder whose path is too long for a socket", async (backend) => {
    const { home } = newUser();
    const AGENTD_HOME = join(home, `it's #a ${"long ".repeat(25)}`);
    mkdirSync(AGENTD_HOME);
    expect(await newUser({}, { AGENTD_HOME }).ok(["run", "--backend", backend, "echo", "hi"])).toBe("hi");
  });
});

describe("serve", () => {
  test("runs the shipped one-backend config as a standalone service, with a token of the user's choice", async () => {
    const user = newUser({}, { AGENTD_TOKEN: "a-token-of-my-own" });
    const served = await user.serve(["--config", join(ROOT, "config/examples/standalone.config.ts")]);
    const client = user.client();
    expect((await client.plugins()).map(({ name }) => name)).toEqual(["pty"]);
    const { id } = await client.sessions.create({ command: ["env"] });
    await client.sessions.wait(id, { exit: true });
    expect((await client.sessions.screen(id, { unwrap: true })).text).not.toContain("a-token-of-my-own");
    expect(existsSync(join(user.stateDir, "token"))).toBe(false);
    expect(await user.ok(["plugins"])).toMatch(
      /^pty +ready\n +GET +\/plugins\/pty\/sessions\/:id\/processes +operator\n +WS /,
    );

    served.child.kill("SIGTERM");
    expect(await served.done).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("agentd: stopped"),
    });
  });

  test("refuses a second daemon on one state folder, and a port in use, in one line each", async () => {
    const user = newUser();
    await user.serve();
    expect(await user.agentd(["serve"])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^agentd: a daemon \(pid \d+, .*already runs on .*\n$/),
    });
    await user.ok(["ls"]);

    const taken = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => void taken.close());
    await once(taken, "listening");
    const { port } = taken.address();
    expect(await newUser().agentd(["serve", "--port", `${port}`])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(new RegExp(`^agentd: port ${port} on 127.0.0.1 is in use;.*\n$`)),
    });
  });

  test("outlives a plugin's stray error", async () => {
    const stray =
      'export default { name: "stray", apiVersion: 1, setup: () => ({ streams: {}, routes: { routes: [{ method: "GET", path: "/x", handler: (c) => { Promise.reject(new Error("stray")); return c.json({}); } }] } }) };';
    const user = newUser({
      "agentd.config.json": '{ "plugins": { "pty": {}, "stray": { "use": "./stray.mjs" } } }',
      "stray.mjs": stray,
    });
    const served = await user.serve();
    await user.client().request("GET", "/plugins/stray/x");
    await expect.poll(() => served.result.stderr).toContain("an error was not handled");
    await user.ok(["ls"]);
  });
});

describe("the stored owner token", () => {
  test("is not read inside a session, nor sent to another daemon", async () => {
    const [user, other] = [newUser(), newUser()];
    await Promise.all([user.serve(), other.serve()]);
    expect((await user.agentd(["ls"], { env: { AGENTD_SESSION: "abc" } })).stderr).toContain(
      "a session never uses the owner token",
    );
    expect((await user.agentd(["ls"], { env: { AGENTD_URL: other.record().url } })).stderr).toContain(
      "there is no token to use",
    );
    await user.ok(["ls"], { env: { AGENTD_URL: user.record().url } });
    await user.ok(["ls"], { env: { AGENTD_URL: other.record().url, AGENTD_TOKEN: other.endpoint().token } });
  });
});
