import type { PluginInfo } from "../api/daemon.js";
import type { Access } from "./endpoints.js";
import type { LoadedPlugin } from "./loaded-plugin.js";
import type { Contribution } from "./plugin.js";

export const prefixOf = (name: string): string => `/plugins/${name}`;

/** The path of the first console for people that these plugins have. */
export function homeOf(plugins: readonly LoadedPlugin[]): string | null {
  const found = plugins.find(({ instance, failure }) => instance?.home && failure === undefined);
  return found ? `${prefixOf(found.name)}${found.instance?.home}` : null;
}

/** Who may call one of a plugin's routes or streams, by its path as declared. */
export function accessOf({ access = {} }: Contribution, method: string, path: string): Access {
  return access[`${method} ${path}`] ?? access[path] ?? access["*"] ?? "operator";
}

/** Hono lists middleware among the routes, and tells it from a handler by its second parameter. */
export function isMiddleware({
  method,
  handler,
}: NonNullable<Contribution["routes"]>["routes"][number]): boolean {
  return method === "ALL" && handler.length > 1;
}

async function describePlugin(plugin: LoadedPlugin): Promise<PluginInfo> {
  const { name, instance, failure } = plugin;
  const availability = await plugin.availability();
  const findings = availability.available
    ? { detail: availability.detail }
    : { reason: availability.reason, hint: availability.hint };
  if (!instance || failure !== undefined)
    return { name, state: "failed", ...findings, routes: [], streams: [] };

  const endpoint = (method: string, path: string): PluginInfo["streams"][number] => {
    const access = accessOf(instance, method, path);
    return { path: prefixOf(name) + path, access: typeof access === "string" ? access : "custom" };
  };
  const handlers = instance.routes?.routes.filter((route) => !isMiddleware(route)) ?? [];
  const distinct = new Map(
    handlers.map(({ method, path }) => [`${method} ${path}`, { method, ...endpoint(method, path) }]),
  );
  return {
    name,
    state: availability.available ? "ready" : "unavailable",
    ...findings,
    ...(instance.backend && { capabilities: instance.capabilities }),
    ...(instance.backend?.local && { local: true }),
    routes: [...distinct.values()],
    streams: Object.keys(instance.streams ?? {}).map((path) => endpoint("GET", path)),
  };
}

/** The plugins as `/v1/plugins` shows them. */
export function describePlugins(plugins: readonly LoadedPlugin[]): Promise<PluginInfo[]> {
  return Promise.all(plugins.map(describePlugin));
}
