import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, inject, onTestFinished, test } from "vitest";
import { ROOT, scratch } from "../support/scratch.js";
import { npm } from "./bare-machine.js";

const PATH = inject("barePath");
const SOURCES = { "the tarball": inject("tarball"), "a Git URL": inject("gitUrl") };
const STRICT = ["--noEmit", "--strict", "--skipLibCheck", "false", "--lib", "es2023"];

/** A user with an empty project folder, and a prefix for global packages. Both paths have a space. */
function newUser() {
  const home = scratch();
  const project = join(home, "my project");
  const prefix = join(home, "npm prefix");
  mkdirSync(project);
  const inProject = execa({
    cwd: project,
    extendEnv: false,
    stdin: "ignore",
    env: {
      PATH: [join(prefix, "bin"), join(project, "node_modules/.bin"), PATH].join(":"),
      HOME: home,
      AGENTD_PORT: "0",
      NODE_OPTIONS: "--throw-deprecation",
    },
  });
  const agentd = async (...args: string[]) => (await inProject("agentd", args)).stdout.trim();
  onTestFinished(() => inProject({ reject: false })`agentd stop --all`);
  const install = (...args: string[]) => npm(["install", ...args], project, PATH);
  return { home, project, prefix, agentd, install };
}

type User = ReturnType<typeof newUser>;

/** Fetches the console's page, and each file that it or one of its scripts names. Gives their names. */
async function loadConsole(url: string) {
  const urls = new Set([url]);
  for (const next of urls) {
    const response = await fetch(next);
    expect(response.status, next).toBe(200);
    for (const [, name] of (await response.text()).matchAll(
      /["`](\.\/(?:assets\/)?[\w-]+-[\w-]{8}\.(?:js|css))["`]/g,
    ))
      urls.add(new URL(name, response.url).href);
  }
  return [...urls].join("\n");
}

async function expectToRun({ home, project, agentd }: User) {
  expect(await agentd("run", "--", "sh", "-c", "test -t 1 && echo in a terminal")).toContain("in a terminal");
  const { url } = JSON.parse(readFileSync(join(home, ".local/state/agentd/daemon.json"), "utf8"));
  expect(await loadConsole(url)).toMatch(/index-.*\.css.*emulator-.*\.js/s);

  cpSync(join(import.meta.dirname, "consumer"), project, { recursive: true });
  await agentd("restart", "--config", "agentd.config.ts");
  expect(await agentd("run", "--backend", "greeter", "--", "world")).toContain("hello, world");
}

async function expectToTypeCheck({ project }: User) {
  const tsc = (...args: string[]) =>
    execa("tsc", [...STRICT, ...args], { cwd: project, preferLocal: true, localDir: ROOT });
  // Each is checked apart, so that none gets Node.js's types from what another imports.
  await tsc("--module", "nodenext", "agentd.config.ts");
  await tsc("--module", "preserve", "--moduleResolution", "bundler", "greeter.ts");
  await tsc("--module", "nodenext", "greeter.ts", "mistakes.ts");
}

test.each(Object.entries(SOURCES))("installs globally from %s", async (_, source) => {
  const user = newUser();
  await user.install("--global", "--prefix", user.prefix, source);
  await expectToRun(user);

  const link = join(user.project, "node_modules/agentd");
  mkdirSync(dirname(link));
  symlinkSync(join(user.prefix, "lib/node_modules/agentd"), link);
  await expectToTypeCheck(user);
});

test.each(Object.entries(SOURCES))("installs as a dependency from %s", async (_, source) => {
  const user = newUser();
  writeFileSync(join(user.project, "package.json"), '{ "type": "module" }');
  await user.install(source);
  await expectToRun(user);
  await expectToTypeCheck(user);
});
