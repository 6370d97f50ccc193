import { modeSchema } from "../api/agent.js";
import { byCapability, CAPABILITY_NAMES, type Capabilities, type Capability } from "../api/capabilities.js";
import { suggest } from "../api/nearest.js";
import { ROLES } from "../api/roles.js";
import { isRecord } from "../api/validation.js";
import type { Process } from "./backend.js";
import { isMiddleware } from "./describe.js";
import { API_VERSION, type Contribution, type Plugin } from "./plugin.js";

const PARTS = ["backend", "agents", "panes", "prepare", "routes", "home", "streams", "access"];

function fail(faults: readonly (string | false)[]): void {
  const found = faults.filter((fault) => fault !== false);
  if (found.length > 0) throw new Error(found.join("; "));
}

/** What is declared exists, and what exists is declared. */
function mismatch(
  capability: Capability,
  declared: boolean,
  member: string,
  exists: boolean,
): string | false {
  if (declared === exists) return false;
  return declared
    ? `it declares ${capability}, but has no ${member}`
    : `it has ${member}, but does not declare ${capability}`;
}

/** Throws unless `value` has the shape of a plugin that this release can run. */
export function assertPlugin(value: unknown): asserts value is Plugin {
  if (!isRecord(value)) throw new Error("its default export is not a plugin; export definePlugin({ … })");
  fail([
    typeof value.name !== "string" && "it has no name",
    value.apiVersion !== API_VERSION &&
      `its apiVersion is ${JSON.stringify(value.apiVersion)}, and this agentd supports ${API_VERSION}`,
    typeof value.setup !== "function" && "it has no setup function",
    value.options !== undefined &&
      !("~standard" in Object(value.options)) &&
      "its options is not a schema; use zod, or another Standard Schema library",
  ]);
}

/** The plugin's full set of capabilities, or undefined if it declares none. */
export function declaredCapabilities(plugin: Plugin, options: unknown): Capabilities | undefined {
  const { capabilities } = plugin;
  const declared = typeof capabilities === "function" ? capabilities(options) : capabilities;
  if (!declared) return undefined;
  const known: readonly string[] = CAPABILITY_NAMES;
  fail(
    Object.keys(declared).map(
      (name) =>
        !known.includes(name) &&
        `it declares the unknown capability "${name}". ${suggest(name, known, "Known")}`,
    ),
  );
  return byCapability((name) => declared[name] === true);
}

/** Throws unless what `setup` returned is well formed, and fits the declared capabilities. */
export function assertContribution(
  value: unknown,
  declared: Capabilities | undefined,
): asserts value is Contribution {
  if (!isRecord(value)) throw new Error("its setup returned neither an object nor nothing");
  const { backend, agents, panes, prepare, routes, streams, access } = value;
  const levels: readonly unknown[] = [...ROLES, "public"];
  fail([
    ...Object.keys(value).map(
      (part) =>
        !PARTS.includes(part) &&
        `its setup returned the unknown part "${part}". ${suggest(part, PARTS, "Known")}`,
    ),
    !backend &&
      Object.values(declared ?? {}).includes(true) &&
      "it declares capabilities, but has no backend",
    ...(backend ? backendFaults(Object(backend), declared) : []),
    ...Object.entries(agents ?? {}).flatMap(([name, agent]) => agentFaults(name, Object(agent))),
    panes !== undefined &&
      [Object(panes).locate, Object(panes).open].some((member) => typeof member !== "function") &&
      "its panes needs locate() and open()",
    prepare !== undefined &&
      [Object(prepare).setUp, Object(prepare).variables].every((member) => typeof member !== "function") &&
      "its prepare needs setUp() or variables()",
    routes !== undefined && !Array.isArray(Object(routes).routes) && "its routes is not a Hono app",
    ...Object.entries(streams ?? {}).map(
      ([path, stream]) =>
        (!path.startsWith("/") || typeof stream !== "function") &&
        `its stream "${path}" must be a function, under a path that starts with /`,
    ),
    ...Object.entries(access ?? {}).map(
      ([path, rule]) =>
        !levels.includes(rule) &&
        typeof Object(rule).authenticate !== "function" &&
        `its access for "${path}" must be one of ${levels.join(", ")}, or { authenticate }`,
    ),
  ]);
  fail(strayRules(value));
}

/** A misspelt rule would leave its route under `*`, which may let in more. */
function strayRules({ routes, streams = {}, access = {} }: Contribution): string[] {
  const endpoints = [
    ...(routes?.routes.filter((route) => !isMiddleware(route)) ?? []),
    ...Object.keys(streams).map((path) => ({ method: "GET", path })),
  ];
  const known = [...new Set(["*", ...endpoints.flatMap(({ method, path }) => [path, `${method} ${path}`])])];
  return Object.keys(access)
    .filter((key) => !known.includes(key))
    .map((key) => `its access for "${key}" names no route or stream. ${suggest(key, known, "Known")}`);
}

function backendFaults(
  backend: Record<string, unknown>,
  declared: Capabilities | undefined,
): (string | false)[] {
  return [
    typeof backend.start !== "function" && "its backend has no start()",
    mismatch(
      "persistence",
      declared?.persistence === true,
      "recover()",
      typeof backend.recover === "function",
    ),
  ];
}

function agentFaults(name: string, agent: Record<string, unknown>): (string | false)[] {
  const { command } = agent;
  const modes = modeSchema.options.filter((mode) => agent[mode] !== undefined);
  return [
    !(Array.isArray(command) && command[0] && command.every((word) => typeof word === "string")) &&
      `its agent "${name}" needs a command, as an argument list`,
    modes.length === 0 && `its agent "${name}" needs a mode: ${modeSchema.options.join(" or ")}`,
    ...modes.map(
      (mode) =>
        typeof Object(agent[mode]).drive !== "function" && `its agent "${name}" has no ${mode}.drive()`,
    ),
  ];
}

function isJson(value: unknown): boolean {
  try {
    return value === undefined || JSON.stringify(value) !== undefined;
  } catch {
    return false;
  }
}

/** The capabilities of one process. Throws if its members contradict what the backend declares. */
export function processCapabilities(declared: Capabilities, process: Process): Capabilities {
  if (typeof process?.stop !== "function") throw new Error("its start() gave no process with a stop()");
  const narrowed = (name: Capability): boolean => declared[name] && process.capabilities?.[name] === false;
  const fits = (name: Capability, member: string, exists: boolean): string | false =>
    !narrowed(name) && mismatch(name, declared[name], `${member} on its process`, exists);
  fail([
    fits("interactive", "write()", typeof process.write === "function"),
    fits("health_check", "health()", typeof process.health === "function"),
    declared.persistence && fits("persistence", "handle", process.handle !== undefined),
    !isJson(process.handle) && "its process's handle cannot be stored as JSON",
    !process.pause !== !process.resume && "its process has only one of pause() and resume()",
  ]);
  return byCapability((name) => declared[name] && !narrowed(name));
}
