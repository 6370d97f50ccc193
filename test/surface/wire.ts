import { BUILT_INS } from "../../config/built-ins.js";
import { connectModel, overHttp } from "../plugins/mcp/model.js";
import type { TestDaemon } from "../support/daemon.js";
import { commandSchemas, configSchemas } from "./inputs.js";
import { rowsOf } from "./manual.js";

/** What agentd takes and gives: its OpenAPI document, and what is not in that. */
export type Wire = Awaited<ReturnType<typeof wireOf>>;

/** A config with every built-in plugin. */
export const EVERY_PLUGIN = {
  backend: "pty",
  plugins: {
    ...Object.fromEntries(BUILT_INS.map((name) => [name, {}])),
    ssh: { options: { sshFolder: "/nonexistent" } },
  },
};

const sorted = <T>(entries: (readonly [string, T])[]) =>
  Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));

/** Wording may change at any time, so it is no part of a snapshot. */
function withoutWording<T>(value: T): T {
  const isWording = (key: string, member: unknown) =>
    ["description", "summary", "title"].includes(key) && typeof member === "string";
  return JSON.parse(JSON.stringify(value, (key, member) => (isWording(key, member) ? undefined : member)));
}

/** The built-in plugins' routes and streams, each with its least role, apart from the console's own files. */
export async function pluginEndpointsOf({ client }: TestDaemon) {
  return sorted(
    (await client.plugins()).flatMap(({ routes, streams }) => [
      ...routes
        .filter(({ path }) => !/^\/plugins\/web\/./.test(path))
        .map(({ method, path, access }) => [`${method} ${path}`, access] as const),
      ...streams.map(({ path, access }) => [`WS ${path}`, access] as const),
    ]),
  );
}

async function metricsOf(daemon: TestDaemon) {
  const { body } = await daemon.http("GET", "/metrics");
  return sorted(
    [...body.matchAll(/^# TYPE (\S+) (\w+)\n(?:\1\{(.*)\})?/gm)].map(([, name, type, labels = ""]) => [
      name,
      [type, ...(labels.match(/\w+(?==")/g) ?? [])].join(" "),
    ]),
  );
}

async function toolsOf(daemon: TestDaemon) {
  const { client } = await connectModel(overHttp(daemon));
  const { tools } = await client.listTools().finally(() => client.close());
  return sorted(tools.map(({ name, inputSchema: { $schema: _dialect, ...schema } }) => [name, schema]));
}

export async function wireOf(daemon: TestDaemon) {
  const { body: openapi } = await daemon.http("GET", "/v1/openapi.json");
  return {
    openapi: { ...openapi, info: { ...openapi.info, version: "any" } },
    extras: {
      plugin_endpoints: await pluginEndpointsOf(daemon),
      plugin_errors: sorted(
        rowsOf("docs/api.md", "plugin's code").map(([code, status]) => [code, Number(status)]),
      ),
      metrics: await metricsOf(daemon),
      mcp_tools: withoutWording(await toolsOf(daemon)),
      config: withoutWording(await configSchemas()),
      commands: commandSchemas(),
    },
  };
}
