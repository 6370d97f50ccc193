import { execFile } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { newUser } from "../support/cli.js";
import { longTest } from "../support/scale.js";
import { makeFolder, ROOT, removeFolder, scratch } from "../support/scratch.js";
import { openTerminal } from "../support/user-terminal.js";
import { openSocket } from "../support/viewer.js";

const EXAMPLE = join(ROOT, "docs/example-plugin");
const run = promisify(execFile);
const project = makeFolder();
const cli = join(project, "node_modules/agentd/dist/core/cli/main.js");

/** Packs a package, and unpacks that where npm would install it. */
async function install(source: string) {
  const { stdout } = await run("npm", ["pack", "--json", "--ignore-scripts", "--pack-destination", project], {
    cwd: source,
  });
  const [{ name, filename }] = JSON.parse(stdout.slice(stdout.indexOf("[")));
  const target = join(project, "node_modules", name);
  mkdirSync(target, { recursive: true });
  await run("tar", ["-xzf", join(project, filename), "-C", target, "--strip-components=1"]);
}

/** The libraries come from this checkout, so that the test needs no registry. */
function link(name: string) {
  mkdirSync(dirname(join(project, "node_modules", name)), { recursive: true });
  symlinkSync(join(ROOT, "node_modules", name), join(project, "node_modules", name));
}

beforeAll(async () => {
  // npm would build again as it packs, under the other tests' feet, so it packs a copy with no scripts.
  const { scripts: _scripts, ...manifest } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const copy = join(project, "source");
  for (const part of manifest.files) cpSync(join(ROOT, part), join(copy, part), { recursive: true });
  writeFileSync(join(copy, "package.json"), JSON.stringify(manifest));
  await Promise.all([install(copy), install(EXAMPLE)]);
  for (const name of [...Object.keys(manifest.dependencies), "vitest"]) link(name);
});
afterAll(() => removeFolder(project));

test("the packed example runs exec and attach through the packed agentd, and its route and stream work", async () => {
  const template = scratch({ ".profile": "from the template\n" });
  const plugins = { pty: {}, clean: { use: "agentd-clean-home", options: { template } } };
  writeFileSync(join(project, "agentd.config.json"), JSON.stringify({ backend: "clean", plugins }));
  const user = newUser({}, {}, cli);
  await user.serve([], { cwd: project });
  const id = await user.ok(["run", "-d", "--name", "mine"]);
  expect(await user.ok(["exec", "mine", "cat ~/.profile"])).toBe("from the template");

  const changes = await openSocket(user.endpoint(), "/plugins/clean/sessions/mine/changes");
  await expect.poll(changes.frames).toContainEqual({ type: "watching" });
  const window = await openTerminal(user);
  window.agentd("attach mine");
  await window.shows("from the template");
  window.type("touch ~/made; exit 3\r");
  await window.shows("status=3");
  await expect.poll(changes.frames).toContainEqual({ type: "changed", file: "made" });
  expect(await user.client().request("GET", "/plugins/clean/sessions/mine/files")).toEqual({
    files: [".profile", "made"],
  });
  expect(existsSync(join(user.home, "made"))).toBe(false);

  expect(readdirSync(join(user.stateDir, "plugins/clean"))).toEqual([id]);
  await user.ok(["kill", "--rm", "mine"]);
  await expect.poll(() => readdirSync(join(user.stateDir, "plugins/clean"))).toEqual([]);
});

longTest("the conformance suite runs in the example's own vitest", async () => {
  const own = join(project, "own");
  cpSync(EXAMPLE, own, { recursive: true });
  const vitest = join(ROOT, "node_modules/vitest/vitest.mjs");
  const env = { PATH: process.env.PATH, NO_COLOR: "1" };
  const { stdout } = await run(process.execPath, [vitest, "run"], { cwd: own, env });
  expect(stdout).toMatch(/Tests +\d\d passed \(\d\d\)/);
});

test("plugin test shows what a backend declares against what it does", async () => {
  const liar = `import { spawn } from "node:child_process";
    import { checkLocalLaunch, endProcesses, z } from "agentd/plugin";
    export default {
      name: "liar", apiVersion: 1, options: z.strictObject({ code: z.number() }),
      capabilities: { terminal_streaming: true, exit_status: true },
      setup: ({ options }) => ({ backend: { local: true, async start(launch, sink) {
        const child = spawn(launch.command[0], launch.command.slice(1), { cwd: await checkLocalLaunch(launch), env: launch.env });
        child.stdout.on("data", sink.output);
        child.stderr.on("data", sink.output);
        child.on("close", () => sink.exited({ code: options.code, signal: null }));
        return { stop: () => endProcesses({ session: launch.id }) };
      } } }),
    };`;
  const user = newUser({ "liar.mjs": liar });
  const { status, stdout } = await user.agentd(["plugin", "test", "liar.mjs", "--option", "code=0"]);
  expect(status).toBe(1);
  expect(stdout).toMatch(/^terminal_streaming +yes +kept$/m);
  expect(stdout).toMatch(/^exit_status +yes +broken$/m);
  expect(stdout).toMatch(/^persistence +no +-$/m);
  expect((await user.agentd(["plugin", "test", "liar.mjs"])).stderr).toContain("options.code");
  const unavailable = await user.agentd(["plugin", "test", "docker", "--option", "host=unix:///nonexistent"]);
  expect(unavailable).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("cannot run here"),
  });
  expect((await user.agentd(["plugin", "test", "./nowhere.ts"])).stderr).toContain(
    'there is no file "./nowhere.ts"',
  );
});
