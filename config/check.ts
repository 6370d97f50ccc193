import { isAgentdError } from "../core/api/errors.js";
import { suggest } from "../core/api/nearest.js";
import { isRecord, type Mistake } from "../core/api/validation.js";
import { PREFERRED_BACKENDS } from "./built-ins.js";
import type { SourcedMistake } from "./mistakes.js";
import { type ConfiguredPlugin, mayBeBackend } from "./plugins.js";
import { readConfigFile } from "./read.js";
import { type ConfigOrigin, examineConfig, hintForBackend, matchName } from "./resolve.js";

/** What `checkConfig` found. */
export interface ConfigCheck {
  readonly mistakes: readonly SourcedMistake[];
  /** The names of the plugins that the config lists, or gets by default. */
  readonly plugins: readonly string[];
}

/**
 * Finds the mistakes that stop a daemon's start, and those that would show only later, in a failed plugin or session.
 * It runs the file and imports its plugins, but sets none of them up.
 */
export async function checkConfig(origin: ConfigOrigin): Promise<ConfigCheck> {
  const source = origin.file ?? "the config";
  let config: Record<string, unknown>;
  try {
    config = origin.file ? await readConfigFile(origin.file) : {};
  } catch (error) {
    if (!isAgentdError(error)) throw error;
    return { mistakes: [{ path: [], message: error.message, hint: error.hint, source }], plugins: [] };
  }
  const { mistakes, plugins } = await examineConfig(config, origin);
  const isReported = ({ path }: Mistake): boolean =>
    mistakes.some((known) => known.path[0] === path[0] && known.path[1] === path[1]);
  const later = [
    ...ofPlugins(plugins, config.backend).filter((mistake) => !isReported(mistake)),
    ...ofProfiles(plugins, config.profiles),
  ];
  return {
    mistakes: [...mistakes, ...later.map((mistake) => ({ ...mistake, source }))],
    plugins: plugins.map(({ name }) => name),
  };
}

function notABackend(plugins: readonly ConfiguredPlugin[], name: unknown, path: Mistake["path"]): Mistake[] {
  const backends = [...plugins.filter(mayBeBackend).map((entry) => entry.name), "auto"];
  if (typeof name !== "string" || matchName(name, backends)) return [];
  return [
    { path, message: `"${name}" is not a configured backend`, hint: hintForBackend(name, backends, plugins) },
  ];
}

function ofPlugins(plugins: readonly ConfiguredPlugin[], chosen: unknown): Mistake[] {
  if (!plugins.some(mayBeBackend)) {
    const hint = `List one, such as ${PREFERRED_BACKENDS.join(" or ")}.`;
    return [{ path: ["plugins"], message: "none of them is a backend", hint }];
  }
  const failures = plugins.flatMap((entry) =>
    entry.plugin ? [] : { path: ["plugins", entry.name], message: `it does not load: ${entry.failure}` },
  );
  return [...failures, ...notABackend(plugins, chosen, ["backend"])];
}

function ofProfiles(plugins: readonly ConfiguredPlugin[], profiles: unknown): Mistake[] {
  const names = plugins.map(({ name }) => name);
  return Object.entries(isRecord(profiles) ? profiles : {}).flatMap(([name, profile]) => {
    if (!isRecord(profile)) return [];
    const unknown = Object.keys(isRecord(profile.with) ? profile.with : {}).filter(
      (key) => !names.includes(key),
    );
    return [
      ...notABackend(plugins, profile.backend, ["profiles", name, "backend"]),
      ...unknown.map((key) => ({
        path: ["profiles", name, "with", key],
        message: "no plugin has that name",
        hint: suggest(key, names, "Configured"),
      })),
    ];
  });
}
