import { readFile } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { AgentdError, messageOf } from "../core/api/errors.js";
import { isRecord } from "../core/api/validation.js";
import { decodeText } from "../core/plugin/text-file.js";
import { CONFIG_EXTENSIONS } from "./find.js";
import { defaultExportOf, moduleLoader } from "./modules.js";

/** Reads or runs a config file, and gives its value unchecked. */
export async function readConfigFile(file: string): Promise<Record<string, unknown>> {
  const extension = extname(file).toLowerCase();
  const refuse = (why: string, hint: string, cause?: unknown): AgentdError =>
    new AgentdError("invalid_config", `cannot load ${file}: ${why}`, { hint, cause });
  if (!CONFIG_EXTENSIONS.includes(extension)) {
    throw refuse("its extension is not a known one", "A config file ends in .ts, .js, .mjs or .json.");
  }

  let value: unknown;
  try {
    const text = decodeText(await readFile(file));
    if (text.trim()) value = extension === ".json" ? parseJson(text) : await evaluate(text, file);
  } catch (cause) {
    const [summary = ""] = messageOf(cause).split("\nRequire stack:");
    throw refuse(summary.replace(/\s*\n\s*/g, " "), hintFor(extension, summary), cause);
  }
  if (!isRecord(value)) {
    throw refuse(
      "it does not hold a config object",
      "It should be { … } in JSON, or export default defineConfig({ … }).",
    );
  }
  return value;
}

function hintFor(extension: string, fault: string): string {
  if (extension === ".json")
    return "JSON needs plain double quotes, and allows no comments or trailing commas. A .ts config allows them.";
  return fault.startsWith("defineConfig is not defined")
    ? "Import it from agentd/config, or export a plain object."
    : "Fix that, then try again.";
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const [, why, position] = /^(.*) at position (\d+)/s.exec(messageOf(cause)) ?? [];
    if (!position) throw cause;
    throw new Error(`${why} on line ${text.slice(0, Number(position)).split("\n").length}`, { cause });
  }
}

async function evaluate(text: string, filename: string): Promise<unknown> {
  const loader = await moduleLoader(dirname(filename));
  const module = await loader.evalModule(text, { filename, async: true, forceTranspile: true });
  // A file with no export at all looks like CommonJS that exports {}.
  return /\bexport\b|\bexports\b/.test(text) ? defaultExportOf(module) : undefined;
}
