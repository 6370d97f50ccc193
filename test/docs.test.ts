import { existsSync, readdirSync } from "node:fs";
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
import { examplesOf, firstColumn, PAGES, read, rowsOf } from "./surface/manual.js";
import { faultsIn, manualsPrograms } from "./surface/programs.js";
import { EVERY_PLUGIN, pluginEndpointsOf } from "./surface/wire.js";

const API = "docs/api.md";

const daemon = sharedDaemon(EVERY_PLUGIN);
const openApi = async () => (await daemon.http("GET", "/v1/openapi.json")).body;

/** The codes of the errors that the source in these folders makes. */
function codesRaisedIn(...folders: string[]) {
  const sources = folders
    .flatMap((folder) =>
      readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `${folder}/${name}`),
    )
    .filter((path) => /\.tsx?$/.test(path));
  const codes = sources.flatMap((path) => read(path).match(/(?<=new AgentdError\(\s*")\w+/g) ?? []);
  return [...new Set(codes)].sort();
}

test("the error table is the catalogue, and that has the codes which the core gives", () => {
  expect(rowsOf(API, "code")).toEqual(
    Object.entries(ERRORS).map(([code, [status, meaning]]) => [code, `${status}`, meaning]),
  );
  expect(codesRaisedIn("core", "config")).toEqual(Object.keys(ERRORS).sort());
  expect(firstColumn(API, "plugin's code").sort()).toEqual(
    codesRaisedIn("plugins").filter((code) => !(code in ERRORS)),
  );
});

test("the route table has each route of the OpenAPI document, with its role and all that it takes", async () => {
  const routes = Object.entries((await openApi()).paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { "x-role": role = "none", parameters = [], requestBody }]) => {
      const fields = Object.keys(requestBody?.content["application/json"].schema.properties ?? {});
      const query = parameters.filter((parameter) => parameter.in === "query").map(({ name }) => name);
      const route = `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ":$1")}`;
      return [route, [role, ...[...fields, ...query].sort()]];
    }),
  );
  const namesIn = (header: string) => firstColumn(API, header).join(" ");
  const ownTables = {
    "POST /v1/sessions": namesIn("field"),
    "POST /v1/sessions/:id/wait": `${namesIn("condition")} scrollback timeout_ms`,
    "GET /v1/sessions/:id/terminal": namesIn("query"),
  };
  const rows = rowsOf(API, "route").map(([route, role, takes]) => {
    const names = (ownTables[route] ?? takes).replace(/=[^&\s]*|: [^,}]*/g, "").match(/\w+/g) ?? [];
    return [route, [role, ...names.sort()]];
  });
  expect(Object.fromEntries(rows)).toEqual(Object.fromEntries(routes));
});

test("the table of plugins' routes has each, with its role", async () => {
  const served = Object.entries(await pluginEndpointsOf(daemon));
  const listed = rowsOf(API, "plugin's route").map(([route, role]) => [route, role]);
  // The console's files, and MCP's one address, are told of in words.
  expect(listed.sort()).toEqual(served.filter(([route]) => !/ \/plugins\/(web|mcp)\//.test(route)).sort());
});

test("the frame table has every frame with its fields, and the event table every event", async () => {
  const { ServerFrame, ClientFrame, Event } = (await openApi()).components.schemas;
  const spelt = ({ properties: { type, ...fields }, required }) =>
    [
      `{"type": "${type.const}"`,
      ...Object.keys(fields).map((name) => `"${name}"${required.includes(name) ? "" : "?"}`),
    ].join(", ");
  expect(rowsOf(API, "from").map(([from, frame]) => [from, frame])).toEqual([
    ...ServerFrame.oneOf.map((frame) => ["server", `${spelt(frame)}}`]),
    ...ClientFrame.oneOf.map((frame) => ["client", `${spelt(frame)}}`]),
  ]);
  expect(firstColumn(API, "event")).toEqual(Event.properties.type.enum);
});

/** The options without which a backend declares less. */
const WIDEST_OPTIONS = { kubernetes: { enforcesNetworkPolicy: true } };

/** `npm run surface` writes it anew. Its last row, and the order of its columns, are the page's own. */
test("the backend table is the one that the manifests give", async () => {
  const page = read("docs/backends.md");
  const order = /^\| capability \|.*/m
    .exec(page)[0]
    .split(/ ?\| ?/)
    .slice(3, -1);
  const [, , ...tested] = rowsOf("docs/backends.md", "capability").at(-1);
  const loader = await moduleLoader(ROOT);
  const columns = [];
  for (const name of new Set([...order, ...BUILT_INS])) {
    const from = name === "example" ? "docs/example-plugin/index.ts" : `dist/plugins/${name}/index.js`;
    const plugin = defaultExportOf(await loader.import(join(ROOT, from)));
    if (!plugin.capabilities) continue;
    const widest = WIDEST_OPTIONS[name] ?? {};
    const [usual, most] = [{}, widest].map((options) =>
      declaredCapabilities(plugin, plugin.options?.parse(options)),
    );
    const cell = (capability: string) =>
      usual[capability] ? "yes" : most[capability] ? `with \`${Object.keys(widest)}\`` : "no";
    columns.push([
      name,
      ...Object.keys(CAPABILITIES).map(cell),
      tested[order.indexOf(name)] ?? "nothing yet",
    ]);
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
  const table = `${rows.join("\n")}\n\n`;
  await expect(page.replace(/^\| capability \|.*?\n\n/ms, table)).toMatchFileSnapshot(
    join(ROOT, "docs/backends.md"),
  );
});

test("the config table has every key, with its default", () => {
  const keys = Object.entries(jsonSchemaOf(configSchema).properties).flatMap(([key, schema]) =>
    schema.properties
      ? Object.entries(schema.properties).map(([inner, { default: usual }]) => [`${key}.${inner}`, usual])
      : [[key]],
  );
  const table = new Map(rowsOf("docs/configuration.md", "key"));
  expect([...table.keys()].sort()).toEqual(keys.map(([key]) => key).sort());
  for (const [key, usual] of keys)
    if (usual !== undefined && typeof usual !== "object") expect(table.get(key), key).toBe(String(usual));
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

const proseOf = (page: string) => read(page).replace(/^```.*?^```/gms, "");

/** As GitHub makes them from a page's headings. */
const anchorsOf = (page: string) =>
  (proseOf(page).match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file, and to a heading if it names one", () => {
  const broken = PAGES.flatMap((page) =>
    (proseOf(page).match(/(?<=\]\(|(?:src|href)=")(?!https?:)[^)"\s]+/g) ?? [])
      .filter((link) => {
        const [path, anchor] = link.split("#");
        const target = path ? join(dirname(page), path) : page;
        return (
          !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor))
        );
      })
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("every example in TypeScript or JavaScript passes the type checker", () => {
  const programs = manualsPrograms();
  expect(Object.keys(programs).length).toBeGreaterThan(20);
  expect(faultsIn(programs)).toEqual([]);
});

test("the plugin guide names every function of agentd/plugin", async () => {
  const guide = read("docs/plugins.md");
  const names = Object.keys(await import("agentd/plugin"));
  expect(names.filter((name) => !guide.match(new RegExp(`\`${name}\\b`)))).toEqual([]);
});

test("the plugin guide's examples work", async () => {
  const example = (name: string) =>
    examplesOf("docs/plugins.md").find((code) => code.startsWith(`// ${name}\n`));
  const folder = scratch({ "plain.ts": example("plain.ts"), "count.ts": example("count.ts") });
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
  const code = examplesOf("docs/agents.md").find((example) => example.includes("definePlugin"));
  const oracle = { use: join(scratch({ "oracle.ts": code }), "oracle.ts") };
  const { sessions, client } = await startDaemon({ plugins: { pty: {}, oracle } });
  const { id } = await sessions.create({ agent: "oracle" });
  expect((await client.messages.send(id, { text: "why", wait_ms: 30_000 })).result).toBe("why");
});
