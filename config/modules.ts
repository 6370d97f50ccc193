import { createRequire } from "node:module";
import { join } from "node:path";
import type { Jiti } from "jiti";

const ENTRY_POINTS = [
  "agentd/config",
  "agentd/plugin",
  "agentd/client",
  "agentd/conformance",
  "agentd/in-process",
  "agentd",
];

/** A loader for a user's TypeScript or JavaScript, in which `agentd/…` always means this installation. */
export async function moduleLoader(folder: string): Promise<Jiti> {
  const { createJiti } = await import("jiti");
  const { resolve } = createRequire(import.meta.url);
  return createJiti(join(folder, "agentd.config.ts"), {
    alias: Object.fromEntries(ENTRY_POINTS.map((name) => [name, resolve(name)])),
    // Its cache may land in a shared temporary folder, where another user could plant code.
    fsCache: false,
    interopDefault: false,
  });
}

/** A module's default export, or what CommonJS exports. Undefined for a module with named exports only. */
export function defaultExportOf(module: unknown): unknown {
  const exports: { default?: unknown; __esModule?: unknown; [Symbol.toStringTag]?: unknown } = Object(module);
  if ("default" in exports) {
    // CommonJS that was compiled from a module nests its default export once more.
    return Object(exports.default).__esModule ? defaultExportOf(exports.default) : exports.default;
  }
  return exports.__esModule || exports[Symbol.toStringTag] === "Module" ? undefined : module;
}

/** Gives plugins their `importModule`. A relative path starts from `folder`. */
export function importerIn(folder: string): (specifier: string) => Promise<unknown> {
  return async (specifier) => {
    const loader = await moduleLoader(folder);
    const url = loader.esmResolve(specifier, { try: true });
    if (!url) throw new Error(`"${specifier}" is neither a file nor a package that is found from ${folder}`);
    return defaultExportOf(await loader.import(url));
  };
}
