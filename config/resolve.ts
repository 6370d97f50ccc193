import { readFile } from "node:fs/promises";
import { BlockList, isIPv6 } from "node:net";
import { dirname, resolve } from "node:path";
import { createSecureContext } from "node:tls";
import { messageOf } from "../core/api/errors.js";
import { suggest } from "../core/api/nearest.js";
import { check, isRecord, type Mistake } from "../core/api/validation.js";
import { BUILT_INS, DEFAULT_PLUGINS } from "./built-ins.js";
import type { Environment } from "./folders.js";
import { configError, type SourcedMistake } from "./mistakes.js";
import { type Flags, readOverrides, type Sourced } from "./overrides.js";
import { type ConfiguredPlugin, importPlugin } from "./plugins.js";
import { configSchema, pluginEntrySchema, pluginNameSchema, type Settings } from "./schema.js";

/** Where a config came from, and what overrides it. */
export interface ConfigOrigin {
  readonly file?: string;
  readonly flags: Flags;
  readonly env: Environment;
}

/** A config with no mistakes, its overrides applied and its plugins imported. */
export interface ResolvedConfig {
  readonly file: string | undefined;
  /** Where its relative paths start. */
  readonly folder: string;
  readonly settings: Settings;
  readonly plugins: readonly ConfiguredPlugin[];
  /** An instance's exact name, or `auto`. Undefined if none was chosen. */
  readonly backend: Sourced<string> | undefined;
  readonly tls: { readonly cert: string; readonly key: string } | undefined;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

/** Whether only this machine can reach the host. */
export function isLoopback(host: string): boolean {
  return host === "localhost" || LOOPBACK.check(host, isIPv6(host) ? "ipv6" : "ipv4");
}

/** The name among `names` that the user means: case and surrounding spaces do not matter. */
export function matchName(given: string, names: readonly string[]): string | undefined {
  const wanted = given.trim();
  return names.includes(wanted) ? wanted : names.find((name) => name.toLowerCase() === wanted.toLowerCase());
}

/** What a look at a config found. It is `resolved` only if it has no mistakes. */
export interface Examination {
  readonly mistakes: readonly SourcedMistake[];
  readonly plugins: readonly ConfiguredPlugin[];
  readonly resolved?: ResolvedConfig;
}

/** Checks a config, and throws one error with all its mistakes. */
export async function resolveConfig(config: unknown, origin: ConfigOrigin): Promise<ResolvedConfig> {
  const { mistakes, resolved } = await examineConfig(config, origin);
  if (resolved) return resolved;
  throw configError(mistakes);
}

/** Each step goes on past a mistake, so that all are found at once. */
export async function examineConfig(
  config: unknown,
  { file, flags, env }: ConfigOrigin,
): Promise<Examination> {
  const source = file ?? "the config";
  const folder = file ? dirname(file) : process.cwd();
  const given = isRecord(config) ? config : {};
  const inFile: Mistake[] = [];
  const elsewhere: SourcedMistake[] = [];

  const checked = await check(configSchema, config);
  inFile.push(...(checked.mistakes ?? []).map(withPlaceForOption));
  const overrides = await readOverrides(flags, env, elsewhere);
  const plugins = await importPlugins(given.plugins, folder, inFile);

  const named = typeof given.backend === "string" && given.backend.trim();
  const chosen = overrides.backend ?? (named ? { value: named, source } : undefined);
  const backend = chosen && matchName(chosen.value, [...plugins.map(({ name }) => name), "auto"]);
  if (chosen && !backend) {
    const message = `backend "${chosen.value}" is not configured`;
    const backends = plugins.filter(({ plugin }) => !plugin || plugin.capabilities).map(({ name }) => name);
    const hint = hintForBackend(chosen.value, [...backends, "auto"], plugins);
    elsewhere.push({ path: overrides.backend ? [] : ["backend"], message, hint, source: chosen.source });
  }

  const server = configSchema.shape.server.safeParse(given.server).data;
  const host = overrides.host?.value ?? server?.host;
  const tls = server?.tls && (await readTls(server.tls, folder, inFile));
  if (server && host && !isLoopback(host) && !server.tls && !server.behindProxy) {
    elsewhere.push({
      path: overrides.host ? [] : ["server", "host"],
      message: `"${host}" is not loopback, so tokens would cross the network in the clear`,
      hint: "Set server.tls, or server.behindProxy if a proxy in front provides TLS.",
      source: overrides.host?.source ?? source,
    });
  }

  const mistakes = [...inFile.map((mistake) => ({ ...mistake, source })), ...elsewhere];
  if (checked.mistakes || mistakes.length > 0) return { mistakes, plugins };
  const { backend: _backend, plugins: _plugins, ...settings } = checked.value;
  settings.server.host = host ?? settings.server.host;
  settings.server.port = overrides.port?.value ?? settings.server.port;
  const matched = chosen && backend ? { ...chosen, value: backend } : undefined;
  return { mistakes, plugins, resolved: { file, folder, settings, plugins, tls, backend: matched } };
}

/** A key beside `use` and `options` that is no misspelling of those is most likely an option. */
function withPlaceForOption(mistake: Mistake): Mistake {
  const { path, hint } = mistake;
  const isBeside = path.length === 3 && path[0] === "plugins" && hint?.startsWith("Valid keys");
  return isBeside ? { ...mistake, hint: `${hint} A plugin's own keys go inside options.` } : mistake;
}

async function importPlugins(
  listed: unknown,
  folder: string,
  mistakes: Mistake[],
): Promise<ConfiguredPlugin[]> {
  const entries = isRecord(listed)
    ? Object.entries(listed)
    : DEFAULT_PLUGINS.map((name) => [name, {}] as const);
  const plugins: ConfiguredPlugin[] = [];
  for (const [name, value] of entries) {
    const entry = pluginEntrySchema.loose().safeParse(value).data;
    const isSound = entry && pluginNameSchema.safeParse(name).success;
    plugins.push(
      isSound ? await importPlugin(name, entry, folder, mistakes) : { name, failure: "its entry is wrong" },
    );
  }
  return plugins;
}

async function readTls(
  paths: { cert: string; key: string },
  folder: string,
  mistakes: Mistake[],
): Promise<ResolvedConfig["tls"]> {
  try {
    const read = (path: string): Promise<string> => readFile(resolve(folder, path), "utf8");
    const tls = { cert: await read(paths.cert), key: await read(paths.key) };
    createSecureContext(tls);
    return tls;
  } catch (error) {
    const hint = "Give the paths of a PEM certificate and of its unencrypted key.";
    mistakes.push({ path: ["server", "tls"], message: messageOf(error), hint });
    return undefined;
  }
}

/** What to do about a backend's name that is not among the `configured`. */
export function hintForBackend(
  wanted: string,
  configured: readonly string[],
  plugins: readonly { name: string }[],
): string {
  const name = wanted.toLowerCase();
  return BUILT_INS.includes(name) && !plugins.some((plugin) => plugin.name === name)
    ? "It is built in: list it under plugins in the config (`agentd init` writes one), and run `agentd restart`."
    : suggest(wanted, configured, "Configured");
}
