import { failAfter } from "../core/api/deadline.js";
import { messageOf } from "../core/api/errors.js";
import { suggest } from "../core/api/nearest.js";
import type { Mistake } from "../core/api/validation.js";
import { assertPlugin } from "../core/plugin/contract-check.js";
import { checkOptions } from "../core/plugin/instance.js";
import type { Plugin } from "../core/plugin/plugin.js";
import { BUILT_INS, builtInUrl } from "./built-ins.js";
import { defaultExportOf, moduleLoader } from "./modules.js";
import type { PluginEntry } from "./schema.js";

/** A config entry with its plugin imported and its options checked, or with why the import failed. */
export type ConfiguredPlugin =
  | { readonly name: string; readonly plugin: Plugin; readonly options: unknown }
  | { readonly name: string; readonly plugin?: undefined; readonly failure: string };

/** Only its setup tells for sure: a backend need declare no capability, though each built-in one does. */
export function mayBeBackend({ plugin }: ConfiguredPlugin): boolean {
  return !plugin || plugin.capabilities !== undefined || !BUILT_INS.includes(plugin.name);
}

/** Generous, as a busy machine is slow to compile. */
const IMPORT_MS = 60_000;

type Importer = () => Promise<unknown>;

/** Imports one entry's plugin. A fault of the config goes into `mistakes`; a fault of the plugin fails only it. */
export async function importPlugin(
  name: string,
  entry: PluginEntry,
  folder: string,
  mistakes: Mistake[],
): Promise<ConfiguredPlugin> {
  const use = entry.use ?? name;
  const importer = await importerFor(use, folder);
  if (!importer) {
    const path = ["plugins", name, ...(entry.use ? ["use"] : [])];
    mistakes.push({ path, ...unresolved(String(use), folder) });
    return { name, failure: "it was not found" };
  }
  try {
    const plugin = await failAfter(IMPORT_MS, importer(), "its import did not finish");
    assertPlugin(plugin);
    const options = await checkOptions(plugin.options, entry.options, ["plugins", name, "options"]);
    mistakes.push(...(options.mistakes ?? []));
    return options.mistakes
      ? { name, failure: "its options are wrong" }
      : { name, plugin, options: options.value };
  } catch (error) {
    return { name, failure: messageOf(error).replace(/\s*\n\s*/g, " ") };
  }
}

async function importerFor(use: string | Plugin, folder: string): Promise<Importer | undefined> {
  if (typeof use !== "string") return async () => ("default" in use ? use.default : use);
  if (BUILT_INS.includes(use)) return async () => defaultExportOf(await import(builtInUrl(use)));
  const loader = await moduleLoader(folder);
  const url = loader.esmResolve(use, { try: true });
  return url?.startsWith("file:") ? async () => defaultExportOf(await loader.import(url)) : undefined;
}

function unresolved(use: string, folder: string): Omit<Mistake, "path"> {
  if (/^[./]/.test(use)) {
    return { message: `there is no file "${use}"`, hint: `A relative path starts from ${folder}.` };
  }
  return {
    message: `"${use}" is neither a built-in plugin nor an installed package`,
    hint: `${suggest(use, BUILT_INS, "Built in")} Install a package in ${folder}; start a path with "./".`,
  };
}
