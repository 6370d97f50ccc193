/**
 * Joins agentd's own modules into a few files, as Node.js spends a millisecond on each file that it imports.
 * Whatever is found by its path has the same one in dist/ as in the source, and no name has a hash, so that
 * a running daemon still finds its files after an upgrade.
 */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { defineConfig, type OutputOptions, type Plugin, type RolldownOptions } from "rolldown";
import { BUILT_INS } from "./config/built-ins.ts";
import manifest from "./package.json" with { type: "json" };

const NAMED_FILES = [
  ...Object.values(manifest.bin),
  ...Object.values(manifest.exports).flatMap((target) => (typeof target === "string" ? [] : target.default)),
  ...Object.values(manifest.imports["#transport"]),
];

/** What package.json names, and what the core imports by its URL. They share one copy of each module. */
const ENTRIES = [
  ...NAMED_FILES.map((file) => relative("dist", file).replace(/\.js$/, "")),
  ...BUILT_INS.map((name) => `plugins/${name}/index`),
  ...BUILT_INS.map((name) => `plugins/${name}/detect`).filter((path) => existsSync(`${path}.ts`)),
  "plugins/mcp/stdio",
  "plugins/worktree/commands",
];

/** The modules that the code in `folder` finds with `new URL("./name.js", import.meta.url)`. */
function locatedFrom(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(folder, name))
    .flatMap((file) =>
      [...readFileSync(file, "utf8").matchAll(/new URL\("(\.[\w./-]+)\.js", import\.meta\.url\)/g)].map(
        ([, path = ""]) => join(dirname(file), path),
      ),
    );
}

/** Each runs in a process or a thread of its own, and becomes a single file. */
const PROGRAMS = [
  ...new Set(["core", "plugins"].flatMap(locatedFrom).filter((path) => !ENTRIES.includes(path))),
  "plugins/git-broker/shims/credential-helper",
  "plugins/git-broker/shims/gh",
];

/** What nearly every command loads. Each group becomes one file, with whatever else its modules import. */
const GROUPS = {
  client: /^core\/client\/(index|transport)\.js/,
  installation:
    /^(config\/(built-in|folders)|core\/(api\/(levels|version)|store\/daemon-record|access\/owner-token))/,
  cli: /^core\/cli\/(arguments|connect|exit-status|output|progress|table|usage-text)\.js/,
};

/** Libraries stay outside, but for the code that decorators compile to, and commander, for which every command would wait. */
const EXTERNAL = /^(?![./]|.?@oxc-project|commander$)/;

const COMMONJS = /^(node:|@xterm\/|(fastest-levenshtein|libsql|pino|tsyringe|ws)$)/;

const LOADER = `import { createRequire as loaderAt } from "node:module";
const loadCommonJs = loaderAt(import.meta.url);
`;

const builtPathOf = (source: string): string => relative(import.meta.dirname, source).replace(/\.ts$/, ".js");

/** Keeps the meaning of `import.meta.url` in a module that has moved to a file in another folder. */
const keepOwnUrls: Plugin = {
  name: "keep-own-urls",
  transform: (code, id) => code.replaceAll("import.meta.url", `OWN_URL("${builtPathOf(id)}")`),
  renderChunk: (code, { fileName }) =>
    code.replace(/OWN_URL\("(.+?)"\)/g, (_call, path: string) =>
      dirname(path) === dirname(fileName)
        ? "import.meta.url"
        : `new URL("${relative(dirname(fileName), path)}", import.meta.url).href`,
    ),
};

/**
 * To import CommonJS, Node.js first scans it for names, and it runs every lazy getter of a module of its own.
 * `require` gives the same objects, in as little as half the time and memory.
 */
const requireCommonJs: Plugin = {
  name: "require-commonjs",
  renderChunk(code) {
    const required = code.replace(
      /^import (\w+|\{.*\}) from "(.+)";$/gm,
      (line, names: string, from: string) =>
        COMMONJS.test(from) ? `const ${names.replaceAll(" as ", ": ")} = loadCommonJs("${from}");` : line,
    );
    return required === code ? null : required.replace(/^(#!.*\n)?/, `$1${LOADER}`);
  },
};

function bundle(modules: readonly string[], output: OutputOptions): RolldownOptions {
  return {
    input: Object.fromEntries(modules.map((path) => [path, `./${path}.ts`])),
    platform: "node",
    external: EXTERNAL,
    plugins: [keepOwnUrls, requireCommonJs],
    output: { dir: "dist", minify: false, minifyInternalExports: false, ...output },
  };
}

export default defineConfig([
  bundle(ENTRIES, {
    codeSplitting: {
      groups: Object.entries(GROUPS).map(([name, paths]) => ({
        name,
        test: (id) => paths.test(builtPathOf(id)),
      })),
    },
    chunkFileNames: ({ facadeModuleId }) =>
      facadeModuleId ? builtPathOf(facadeModuleId) : "shared/[name].js",
    footer: ({ moduleIds }) =>
      moduleIds.some((id) => id.includes("node_modules/commander/"))
        ? `/*! This file includes commander.\n\n${readFileSync("node_modules/commander/LICENSE", "utf8")}*/`
        : "",
  }),
  ...PROGRAMS.map((program) => bundle([program], { codeSplitting: false })),
]);
