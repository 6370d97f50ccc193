import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runConformance } from "agentd/conformance";
import { expect, test } from "vitest";
import { BUILT_INS } from "../config/built-ins.js";
import { defaultExportOf, moduleLoader } from "../config/modules.js";
import { configSchema } from "../config/schema.js";
import { CAPABILITIES } from "../core/api/capabilities.js";
import { ERRORS } from "../core/api/errors.js";
import { jsonSchemaOf } from "../core/api/validation.js";
import { buildProgram } from "../core/cli/program.js";
import { declaredCapabilities } from "../core/plugin/contract-check.js";
import { sharedDaemon, startDaemon } from "./support/daemon.js";
import { ROOT, scratch } from "./support/scratch.js";
import { openSocket } from "./support/viewer.js";

const read = (page: string) => readFileSync(join(ROOT, page), "utf8");

/** The rows of the table whose header starts with this cell. */
function rowsOf(page: string, header: string) {
  const table =
    read(page)
      .split("\n\n")
      .find((block) => block.startsWith(`| ${header} |`)) ?? "";
  return table
    .trim()
    .split("\n")
    .slice(2)
    .map((row) =>
      row
        .slice(2, -2)
        .split(" | ")
        .map((cell) => cell.replaceAll("`", "")),
    );
}
const firstColumn = (page: string, header: string) => rowsOf(page, header).map(([first]) => first);

/** What a manifest does not say. `needs` is the option without which a backend declares less. */
const BACKEND_NOTES = {
  tmux: { tested: "tmux 3.3a and 3.6a" },
  pty: { tested: "real ptys" },
  docker: { tested: "a stand-in only" },
  ssh: { tested: "OpenSSH 9.2" },
  kubernetes: { needs: { enforcesNetworkPolicy: true }, tested: "a stand-in only" },
  iterm2: { tested: "a stand-in only" },
  "in-process": { tested: "real functions" },
  example: { from: "docs/example-plugin/index.ts", tested: "real ptys" },
};

const daemon = sharedDaemon();

test("the error table is the catalogue", () => {
  expect(rowsOf("docs/api.md", "code")).toEqual(
    Object.entries(ERRORS).map(([code, [status, meaning]]) => [code, `${status}`, meaning]),
  );
});

test("the route table has the routes of the OpenAPI document", async () => {
  const { paths } = (await daemon.http("GET", "/v1/openapi.json")).body;
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ":$1")}`),
  );
  expect(firstColumn("docs/api.md", "route").sort()).toEqual(routes.sort());
});

/** `npx vitest run docs --update` writes the table anew. */
test("the backend table is the one that the manifests give", async () => {
  const loader = await moduleLoader(ROOT);
  const columns = [];
  for (const [name, { from = `dist/plugins/${name}/index.js`, needs = {}, tested }] of Object.entries(
    BACKEND_NOTES,
  )) {
    const plugin = defaultExportOf(await loader.import(join(ROOT, from)));
    const declaredWith = (options: object) => declaredCapabilities(plugin, plugin.options.parse(options));
    const cell = (capability: string) =>
      declaredWith({})[capability]
        ? "yes"
        : declaredWith(needs)[capability]
          ? `with \`${Object.keys(needs)}\``
          : "no";
    columns.push([name, ...Object.keys(CAPABILITIES).map(cell), tested]);
  }
  const heads = [
    ["capability", "the backend promises"],
    ...Object.entries(CAPABILITIES).map(([name, promise]) => [`\`${name}\``, promise]),
    ["tested against", ""],
  ];
  const rows = heads.map(
    (head, row) => `| ${[...head, ...columns.map((column) => column[row])].join(" | ")} |`,
  );
  rows.splice(1, 0, `|${"---|".repeat(columns.length + 2)}`);
  const page = read("docs/backends.md").replace(/^\| capability \|.*?\n\n/ms, `${rows.join("\n")}\n\n`);
  await expect(page).toMatchFileSnapshot(join(ROOT, "docs/backends.md"));
  expect(BUILT_INS.filter((name) => !(name in BACKEND_NOTES))).toEqual([
    "coding-agents",
    "git-broker",
    "worktree",
    "mcp",
    "web",
  ]);
});

test("the config table has every key", () => {
  const keys = Object.entries(jsonSchemaOf(configSchema).properties).flatMap(([key, { properties }]) =>
    properties ? Object.keys(properties).map((inner) => `${key}.${inner}`) : key,
  );
  expect(firstColumn("docs/configuration.md", "key").sort()).toEqual(keys.sort());
});

test("the command table has every command, and the metric table every metric", async () => {
  expect(firstColumn("docs/cli.md", "command").map((usage) => usage.split(" ")[0])).toEqual(
    buildProgram().commands.map((command) => command.name()),
  );
  const metrics = [...(await daemon.http("GET", "/metrics")).body.matchAll(/^# TYPE (\S+)/gm)].map(
    ([, name]) => name,
  );
  expect(firstColumn("docs/deployment.md", "metric").flatMap((names) => names.split(", "))).toEqual(metrics);
});

test("every link leads to a file", () => {
  for (const page of [
    "README.md",
    ...readdirSync(join(ROOT, "docs"))
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ]) {
    const targets = [...read(page).matchAll(/\]\((?!https:)([^#)]+)/g)].map(([, target]) =>
      join(ROOT, dirname(page), target),
    );
    expect(targets.filter((target) => !existsSync(target))).toEqual([]);
  }
});

test("the plugin guide's examples work", async () => {
  const [backend, , endpoints] = [...read("docs/plugins.md").matchAll(/```ts\n(.*?)```/gs)].map(
    ([, code]) => code,
  );
  const folder = scratch({ "plain.ts": backend, "count.ts": endpoints });
  const plugins = {
    plain: { use: join(folder, "plain.ts") },
    count: { use: join(folder, "count.ts"), options: { everyMs: 10 } },
  };
  const own = await startDaemon({ plugins });
  await own.sees((await own.sh("echo hello")).id, "hello");
  expect((await own.http("GET", "/plugins/count/now")).body).toBe(1);
  const ticks = await openSocket(own, "/plugins/count/ticks");
  await expect.poll(() => ticks.messages).toContain(1);

  const { results } = await runConformance(
    defaultExportOf(await (await moduleLoader(folder)).import(plugins.plain.use)),
  );
  expect(results.filter(({ status }) => status === "failed")).toEqual([]);
});

test("the adapter guide's example works", async () => {
  const [, code] = /```ts\n(.*?)```/s.exec(read("docs/agents.md"));
  const oracle = { use: join(scratch({ "oracle.ts": code }), "oracle.ts") };
  const { sessions, client } = await startDaemon({ plugins: { pty: {}, oracle } });
  const { id } = await sessions.create({ agent: "oracle" });
  expect((await client.messages.send(id, { text: "why", wait_ms: 30_000 })).result).toBe("why");
});
