import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { DEFAULT_PLUGINS } from "../../../config/built-ins.js";
import { newUser, pathWithOnly, type User } from "../../support/cli.js";
import { scratch } from "../../support/scratch.js";
import { openTerminal } from "../../support/user-terminal.js";

const FOLDER = ".config/agentd";
const [SCRIPT, JSON_FILE] = ["ts", "json"].map((extension) => `${FOLDER}/agentd.config.${extension}`);
/** It leaves a mark if it is run. */
const TELLTALE = `import { writeFileSync } from "node:fs"; writeFileSync(process.env.HOME + "/ran", ""); export default {};`;

/** A machine with nothing on it. DOCKER_HOST keeps agentd away from any engine on the real one. */
const bareUser = (files = {}, variables = {}) =>
  newUser(files, { PATH: pathWithOnly("echo"), DOCKER_HOST: `unix://${scratch()}/none.sock`, ...variables });
const checked = async (user: User, ...args: string[]) =>
  JSON.parse((await user.agentd(["config", "check", "--json", ...args])).stdout);

describe("init", () => {
  test("lists what it finds, without a connection or a program run, in a config that the daemon starts with", async () => {
    let connections = 0;
    const server = createServer((socket) => {
      connections++;
      socket.destroy();
    });
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const address = `127.0.0.1:${server.address().port}`;
    // What is found ends up in comments and in text, and must stay there.
    const context = 'dev"\nthrow 1; //\u2028throw 2';
    const user = bareUser(
      {
        "bin/claude": '#!/bin/sh\n: >"$HOME/ran"',
        "bin/codex": "not executable",
        ".ssh/config": "Host *\n  User me\nInclude more\n",
        ".ssh/more": "Host build\n  HostName 127.0.0.1\n",
        ".kube/config": JSON.stringify({
          "current-context": context,
          contexts: [{ name: context, context: { cluster: "c", user: "u" } }],
          clusters: [{ name: "c", cluster: { server: `https://${address}` } }],
          users: [{ name: "u", user: { token: "dummy" } }],
        }),
      },
      { DOCKER_HOST: `tcp://${address}` },
    );
    chmodSync(join(user.home, "bin/claude"), 0o755);
    const said = await user.ok(["init"], { env: { PATH: join(user.home, "bin") } });
    expect([connections, existsSync(join(user.home, "ran"))]).toEqual([0, false]);
    expect(said).toMatch(/coding-agents +on +\S+bin\/claude; not on the PATH: codex, gemini\n/);
    expect(said).toMatch(/ssh +on +build\n/);
    expect(said).toContain(`Wrote ${join(user.home, SCRIPT)}`);
    expect(readFileSync(join(user.home, SCRIPT), "utf8")).toContain(`context: ${JSON.stringify(context)}`);

    expect(await user.ok(["run", "echo", "up"])).toBe("up");
    const loaded = await user.client().plugins();
    expect(loaded.filter(({ state }) => state === "failed")).toEqual([]);
    expect(loaded.map(({ name }) => name).sort()).toEqual(
      [...DEFAULT_PLUGINS, "docker", "kubernetes", "ssh"].sort(),
    );
  });

  test("on a bare machine keeps the default plugins, and whatever it leaves as a comment is right too", async () => {
    const user = bareUser({ ".kube/config": "key: [secret" });
    const text = await user.ok(["init", "--print"]);
    expect(existsSync(join(user.home, ".config"))).toBe(false);
    expect(text).toContain("cannot be read as a kubeconfig");
    expect(text).not.toContain("secret");
    writeFileSync(join(user.home, "plain.ts"), text);
    writeFileSync(join(user.home, "all.mjs"), text.replace(/\/\/ (?=[\w"-]+: .*,$)/gm, ""));
    const [plain, all] = await Promise.all([checked(user, "plain.ts"), checked(user, "all.mjs")]);
    expect(plain).toMatchObject({ mistakes: [], plugins: DEFAULT_PLUGINS });
    expect(all).toMatchObject({ mistakes: [], plugins: expect.arrayContaining(["docker", "in-process"]) });
  });

  test("replaces a config of any format only with --force, and loses none", async () => {
    const user = bareUser({ [JSON_FILE]: "first", [`${JSON_FILE}.bak`]: "older" });
    expect(await user.agentd(["init"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--force"),
    });
    await user.ok(["init", "--force"]);
    const texts = readdirSync(join(user.home, FOLDER)).map((name) => [
      name,
      readFileSync(join(user.home, FOLDER, name), "utf8"),
    ]);
    expect(Object.fromEntries(texts)).toEqual({
      "agentd.config.json.bak": "older",
      "agentd.config.json.bak2": "first",
      "agentd.config.ts": expect.stringContaining("defineConfig"),
    });
  });

  test("writes where AGENTD_CONFIG points, as JSON if that is its format", async () => {
    const user = bareUser({}, { AGENTD_CONFIG: "deep/mine.json" });
    await user.ok(["init"]);
    expect(await checked(user)).toMatchObject({
      ok: true,
      file: join(user.home, "deep/mine.json"),
      source: "variable",
    });
  });
});

describe("config check", () => {
  test("reports every mistake at once, also those that a daemon would start with", async () => {
    const config = {
      backend: "web",
      sever: {},
      plugins: { pty: {}, tmux: { options: { binary: 5 } }, web: {}, broken: { use: "./broken.mjs" } },
      profiles: { a: { backend: "ptty", with: { worktree: {} } } },
    };
    const user = newUser({
      [JSON_FILE]: JSON.stringify(config),
      [`${FOLDER}/broken.mjs`]: 'throw new Error("no");',
    });
    const [plain, json] = await Promise.all([user.agentd(["config", "check"]), checked(user)]);
    expect(plain).toMatchObject({
      status: 1,
      stdout: `Checking ${join(user.home, JSON_FILE)}, as it is in your config folder.\n`,
      stderr: expect.stringMatching(/the config has 6 mistakes.*Did you mean "server"/s),
    });
    expect(json.mistakes.map(({ path }) => path.join("."))).toEqual([
      "sever",
      "plugins.tmux.options.binary",
      "plugins.broken",
      "backend",
      "profiles.a.backend",
      "profiles.a.with.worktree",
    ]);
    expect(existsSync(user.stateDir)).toBe(false);
  });

  test("answers in JSON for a file that is missing or cannot be parsed", async () => {
    const user = newUser({ "bad.json": "{" });
    for (const result of await Promise.all([checked(user, "bad.json"), checked(user, "none.json")]))
      expect(result).toMatchObject({ ok: false, mistakes: [{ message: expect.stringContaining(".json") }] });
  });

  test("runs no config that nobody named, and says which it passed over", async () => {
    const user = newUser({ "repo/agentd.config.ts": TELLTALE, [`${FOLDER}/config.yaml`]: "" });
    const [inRepo, atHome, path] = await Promise.all([
      user.agentd(["config", "check"], { cwd: join(user.home, "repo") }),
      checked(user),
      user.agentd(["config", "path"]),
    ]);
    expect(inRepo).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/is ignored.*agentd config check agentd.config.ts\n/),
    });
    expect(atHome).toMatchObject({
      file: null,
      warnings: [expect.stringContaining("config.yaml is ignored")],
    });
    expect(path).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("agentd init") });
    expect(existsSync(join(user.home, "ran"))).toBe(false);
  });
});

describe("run", () => {
  const runner =
    (user: User) =>
    async (flags: string[] = [], options = {}) => {
      const { status, stderr } = await user.agentd(["run", "-d", ...flags, "true"], options);
      expect(status, stderr).toBe(0);
      return stderr.replaceAll(`${user.home}/`, "");
    };

  test("warns in a line of a config that is ignored, changed, doubled or gone, and otherwise not at all", async () => {
    const text = '{ "plugins": { "pty": {} } }';
    const user = newUser({
      [JSON_FILE]: text,
      "repo/agentd.config.ts": TELLTALE,
      "copy/agentd.config.json": text,
    });
    const run = runner(user);
    const [repo, copy] = ["repo", "copy"].map((name) => ({ cwd: join(user.home, name) }));
    const write = (name: string, content: string) => writeFileSync(join(user.home, name), content);
    expect(await run()).toBe("");

    write(JSON_FILE, text);
    expect(
      await Promise.all([
        run([], copy),
        run(["--config", JSON_FILE], {}),
        run([], repo),
        run(["--config", "agentd.config.ts"], repo),
        run([], { env: { AGENTD_CONFIG: "repo/agentd.config.ts" } }),
      ]),
    ).toEqual([
      "",
      "",
      expect.stringMatching(
        /^agentd: warning: \.\/agentd.config.ts is ignored.*restart --config agentd.config.ts\n$/,
      ),
      expect.stringMatching(/^.*\(from --config\) is ignored.*runs with \S+json.*\n$/),
      expect.stringMatching(
        /^.*\(from AGENTD_CONFIG\) is ignored.*restart --config repo\/agentd.config.ts\n$/,
      ),
    ]);

    write(JSON_FILE, "{}");
    expect(await run()).toMatch(/^.*json has changed since the daemon started.*agentd restart\n$/);
    write(SCRIPT, TELLTALE);
    expect(await run()).toMatch(/^.*has several config files.*remove all but one.*\n$/);
    for (const name of [SCRIPT, JSON_FILE]) rmSync(join(user.home, name));
    expect(await run()).toMatch(/^.*json is gone since.*agentd restart\n$/);
    expect(existsSync(join(user.home, "ran"))).toBe(false);
  });

  test("starts a daemon with --config, which config path then names", async () => {
    const user = newUser({ "mine.json": '{ "plugins": { "only": { "use": "pty" } } }', [JSON_FILE]: "{" });
    expect(await runner(user)(["--config", "mine.json", "--backend", "only"])).toBe("");
    expect(JSON.parse(await user.ok(["config", "path", "--json"]))).toEqual({
      file: join(user.home, "mine.json"),
      source: "daemon",
    });
    rmSync(join(user.home, "mine.json"));
    expect(await runner(user)()).toMatch(/mine.json is gone, and the daemon cannot restart without it/);
    expect((await user.agentd(["restart"])).stderr).toMatch(/mine.json no longer exists\n.*agentd stop/);
  });

  test("keeps a warning in view while it is attached, until a restart applies the new config", async () => {
    const user = bareUser({}, { AGENTD_BACKEND: "pty" });
    await user.ok(["run", "echo"]);
    expect(await user.ok(["init"])).toMatch(/running daemon does not have it yet.*: agentd restart\n/);

    const window = await openTerminal(user, 200, 24);
    window.agentd("run -e 'PS1=inner> '");
    await window.shows(/^inner>\n+agentd: warning: \S+ is new since the daemon started.*$/);
    window.type("echo $((6 * 7))\r");
    await window.shows(/^inner> echo.*\n42\ninner>$/);
    window.type("exit\r");
    await window.shows(/agentd: warning: \S+ is new.*\nstatus=0/);

    await user.ok(["restart"]);
    expect((await user.agentd(["run", "echo"])).stderr).toBe("");
  });
});

describe("a first stumble is told its way out:", () => {
  test.each([
    ["agentd.config.ts", "export default defineConfig({});", "Import it from agentd/config"],
    ["agentd.config.json", '{"plugins": ["pty"]}', "such as { pty: {} }"],
    ["agentd.config.json", '{"backend": "docker"}', "It is built in"],
    ["agentd.config.json", '{"profiles": {"a": {"backend": "docker"}}}', "It is built in"],
  ])("%s with %s", async (name, text, advice) => {
    expect((await newUser({ [name]: text }).agentd(["config", "check", name])).stderr).toContain(advice);
  });

  test("no console, a filter that matches nothing, and a person's command inside a session", async () => {
    const user = newUser({ [JSON_FILE]: '{"plugins": {"pty": {}}}' });
    const id = await user.ok(["run", "-d", "cat"]);
    expect(await user.agentd(["open"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("no console"),
    });
    expect((await user.agentd(["ls", "--label", "a=b"])).stderr).toContain("no session matches");
    const env = { AGENTD_SESSION: id, AGENTD_TOKEN: await user.ok(["token", "create", "--role", "agent"]) };
    expect((await user.agentd(["token", "ls"], { env })).stderr).toContain("use another terminal");
  });
});
