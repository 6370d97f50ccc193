/**
 * Joins agentd's own modules into a few files, as Node.js spends a millisecond on each file that it imports.
 * Libraries stay outside. Whatever is found by its path has the same one in dist/ as in the source, and no
 * name has a hash, so that a running daemon still finds its files after an upgrade.
 */

import { dirname, relative } from "node:path";
import { defineConfig, type Plugin, type RolldownOptions } from "rolldown";
import { BUILT_INS } from "./config/built-ins.ts";
import manifest from "./package.json" with { type: "json" };

/** What package.json names, and what the core imports by its URL. They share one copy of each module. */
const ENTRIES = [
  ...(JSON.stringify([manifest.bin, manifest.exports, manifest.imports]).match(
    /(?<=dist\/)[\w/-]+(?=\.js")/g,
  ) ?? []),
  ...BUILT_INS.map((name) => `plugins/${name}/index`),
  "plugins/mcp/stdio",
  "plugins/worktree/commands",
];

/** Each runs in a process or a thread of its own, and becomes a single file. */
const PROGRAMS = [
  "core/sessions/waits/regex-worker",
  "core/terminal/screen/worker",
  "plugins/git-broker/shims/credential-helper",
  "plugins/git-broker/shims/gh",
  "plugins/pty/host/main",
  "plugins/tmux/keeper",
];

/** Small modules that nearly every command needs, which would otherwise be a file each. They import no library. */
const GROUPS = [
  { name: "client", test: /core\/client\/index/ },
  {
    name: "installation",
    test: /(config\/(built-in|folders)|api\/(version|levels|roles|shell-quoting)|daemon-record|owner-token)/,
  },
  { name: "cli", test: /core\/cli\/(arguments|connect|exit-status|output|table|usage-text)\.ts/ },
];

const COMMONJS = /^(node:|@xterm\/|(commander|fastest-levenshtein|libsql|pino|tsyringe|ws)$)/;

const builtPathOf = (source: string): string => relative(import.meta.dirname, source).replace(/\.ts$/, ".js");

/** Keeps the meaning of `import.meta.url` in a module that has moved to a file in another folder. */
const ownUrls: Plugin = {
  name: "own-urls",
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
    const load =
      'const loadCommonJs = process.getBuiltinModule("node:module").createRequire(import.meta.url);';
    return required === code ? null : required.replace(/^(#!.*\n)?/, `$1${load}\n`);
  },
};

function bundle(modules: readonly string[], output: RolldownOptions["output"]): RolldownOptions {
  return {
    input: Object.fromEntries(modules.map((path) => [path, `./${path}.ts`])),
    platform: "node",
    // Every package, but for the functions that decorators are compiled to.
    external: /^(?![./]|.?@oxc-project)/,
    plugins: [ownUrls, requireCommonJs],
    output: { dir: "dist", minify: false, minifyInternalExports: false, ...output },
  };
}

export default defineConfig([
  bundle(ENTRIES, {
    codeSplitting: { groups: GROUPS },
    chunkFileNames: ({ facadeModuleId }) =>
      facadeModuleId ? builtPathOf(facadeModuleId) : "shared/[name].js",
  }),
  ...PROGRAMS.map((program) => bundle([program], { codeSplitting: false })),
]);
