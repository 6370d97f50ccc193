import { join } from "node:path";
import { builtInUrl, DEFAULT_PLUGINS } from "../../config/built-ins.js";
import { defaultExportOf, importerIn } from "../../config/modules.js";
import { assertPlugin } from "../plugin/contract-check.js";
import { checkOptions, type Instance, instantiate, NO_SESSIONS } from "../plugin/instance.js";
import type { Logger } from "../plugin/plugin.js";

/** Thrown through a plugin's `setup`, which cannot wait for an import, so that it is set up again with this. */
export class BaseWanted extends Error {
  constructor(readonly base: string) {
    super(`it needs the backend "${base}"; pass that in \`backends\``);
  }
}

/** Sets up a built-in backend that needs no settings, for the plugin under test to build on. */
export async function openBase(wanted: BaseWanted, folder: string, log: Logger): Promise<Instance> {
  const { base: name } = wanted;
  if (!DEFAULT_PLUGINS.includes(name)) throw wanted;
  const plugin = defaultExportOf(await import(builtInUrl(name)));
  assertPlugin(plugin);
  const options = await checkOptions(plugin.options, {}, []);
  if (options.mistakes) throw wanted;
  return instantiate(plugin, {
    name,
    options: options.value,
    log,
    stateDir: join(folder, name),
    sessions: NO_SESSIONS,
    configDir: process.cwd(),
    importModule: importerIn(process.cwd()),
    baseOf(other) {
      throw new BaseWanted(other);
    },
  });
}
