import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkConfig } from "../../config/check.js";
import { findConfigFile } from "../../config/find.js";
import { readConfigFile } from "../../config/read.js";
import { resolveConfig } from "../../config/resolve.js";
import { scratch } from "../support/scratch.js";

async function load(file: string, { flags = {}, env = {} } = {}) {
  return resolveConfig(await readConfigFile(file), { file, flags, env });
}

const loadJson = (config: object, origin = {}) =>
  load(join(scratch({ "c.json": JSON.stringify(config) }), "c.json"), origin);
const errorOf = (loading: Promise<unknown>) =>
  loading.then(
    () => "no error",
    ({ message, hint }) => `${message}\n${hint ?? ""}`,
  );

describe("finding the config", () => {
  test("goes by the flag, the variable, the folder, and then the user's config folder", () => {
    const root = scratch({
      "flag.json": "",
      "env.json": "",
      "here/agentd.config.mjs": "",
      ".config/agentd/agentd.config.json": "",
    });
    const [flag, AGENTD_CONFIG, cwd] = ["flag.json", "env.json", "here"].map((name) => join(root, name));
    expect(findConfigFile({ flag, env: { HOME: root, AGENTD_CONFIG }, cwd })).toBe(flag);
    expect(findConfigFile({ env: { HOME: root, AGENTD_CONFIG }, cwd })).toBe(AGENTD_CONFIG);
    expect(findConfigFile({ env: { HOME: root }, cwd })).toBe(join(cwd, "agentd.config.mjs"));
    expect(findConfigFile({ env: { HOME: root } })).toBe(join(root, ".config/agentd/agentd.config.json"));
    expect(findConfigFile({ env: { HOME: root, XDG_CONFIG_HOME: cwd } })).toBeUndefined();
  });

  test("does not guess between two, or pass over one that was named", () => {
    const cwd = scratch({ "agentd.config.ts": "", "agentd.config.json": "" });
    expect(() => findConfigFile({ env: {}, cwd })).toThrow("agentd.config.ts, agentd.config.json");
    expect(() => findConfigFile({ env: { AGENTD_CONFIG: "/no/such.ts" } })).toThrow(
      '"/no/such.ts" does not exist (from AGENTD_CONFIG)',
    );
  });
});

describe("reading the config", () => {
  const SOURCES = {
    "c.ts":
      'import { defineConfig } from "agentd/config";\nconst port: number = 1234;\nexport default defineConfig({\n  server: { port },\n});\n',
    "c.mjs":
      'import { defineConfig } from "agentd/config";\nexport default defineConfig({ server: { port: await 1234 } });\n',
    "c.js": "export default {\n  server: { port: 1234 },\n};\n",
    "c.cjs": "module.exports = {\n  server: { port: 1234 },\n};\n",
    "c.json": '{\n  "server": { "port": 1234 }\n}\n',
  };

  test.each(Object.entries(SOURCES))(
    "%s loads where agentd is not installed, with a BOM, CRLF or UTF-16 too",
    async (name, source) => {
      const windows = `\ufeff${source.replaceAll("\n", "\r\n")}`;
      for (const content of [source, windows, Buffer.from(windows, "utf16le")]) {
        expect((await load(join(scratch({ [name]: content }), name))).settings.server.port).toBe(1234);
      }
    },
  );

  test.each([
    ["c.ts", "export default {\n  server: ,\n};", /c\.ts:2/],
    ["c.ts", "export const config = {};", /export default/],
    ["c.ts", "const config = {};", /export default/],
    ["c.ts", 'throw new Error("not today");', /not today/],
    ["c.json", '{\n  "backend": "pty",\n}', /line 3.*trailing commas/s],
    ["c.json", "[]", /does not hold a config object/],
    ["c.json", " \n", /does not hold a config object/],
    ["c.yaml", "backend: pty", /ends in \.ts/],
  ])("%s holding %j is refused by name", async (name, content, why) => {
    const file = join(scratch({ [name]: content }), name);
    const error = await errorOf(load(file));
    expect(error).toContain(file);
    expect(error).toMatch(why);
  });
});

describe("config mistakes", () => {
  test("come all at once, each with the file, the key and the nearest valid value", async () => {
    const config = {
      backend: "tmxu",
      sever: {},
      server: { port: "80" },
      log: { level: "wran" },
      plugins: {
        tmux: { options: { histroyLimit: 1, binary: 5 } },
        ptty: {},
        pty: { misplaced: 1 },
        mine: { use: "./missing.ts" },
      },
    };
    const error = await errorOf(loadJson(config, { env: { AGENTD_PORT: "http" } }));
    expect(error).toContain("the config has 10 mistakes");
    for (const mistake of [
      /c\.json: backend: backend "tmxu" is not configured\s+Did you mean "tmux"/,
      /c\.json: sever: unknown key\s+Did you mean "server"/,
      /c\.json: server\.port: expected number/,
      /c\.json: log\.level: "wran" is not valid\s+Did you mean "warn"/,
      /c\.json: plugins\.tmux\.options\.histroyLimit: unknown key\s+Did you mean "historyLimit"/,
      /c\.json: plugins\.tmux\.options\.binary: expected string/,
      /c\.json: plugins\.ptty: "ptty" is neither.*\s+Did you mean "pty"/,
      /c\.json: plugins\.pty\.misplaced: unknown key\s+Valid keys: use, options.*go inside options/,
      /c\.json: plugins\.mine\.use: there is no file "\.\/missing\.ts"/,
      /expected a port number, got "http" \(from AGENTD_PORT\)/,
    ]) {
      expect(error).toMatch(mistake);
    }
  });

  test("include an address beyond loopback with neither TLS nor a proxy", async () => {
    expect(await errorOf(loadJson({}, { flags: { host: "0.0.0.0" } }))).toMatch(
      /not loopback.*\(from --host\)\nSet server\.tls/,
    );
    expect(await errorOf(loadJson({ server: { host: "0.0.0.0", behindProxy: true } }))).toBe("no error");
    expect(await errorOf(loadJson({ server: { tls: { cert: "no.pem", key: "no.key" } } }))).toMatch(
      /server\.tls: .*no\.pem/,
    );
  });
});

test("a check wants a backend, and takes a stranger's plugin for one even if it declares no capability", async () => {
  const folder = scratch({
    "none.json": '{ "plugins": { "web": {} } }',
    "bare.json": '{ "backend": "bare", "plugins": { "bare": { "use": "./bare.mjs" } } }',
    "bare.mjs": 'export default { name: "bare", apiVersion: 1, setup: () => ({ backend: { start() {} } }) };',
  });
  const mistakesIn = async (name: string) =>
    (await checkConfig({ file: join(folder, name), flags: {}, env: {} })).mistakes;
  expect(await mistakesIn("none.json")).toMatchObject([{ message: "none of them is a backend" }]);
  expect(await mistakesIn("bare.json")).toEqual([]);
});

test("a flag beats a variable, which beats the file, and case and spaces do not matter", async () => {
  const config = {
    backend: "a",
    server: { port: 1 },
    plugins: { a: { use: "pty" }, b: { use: "pty" }, c: { use: "pty" } },
  };
  const env = { AGENTD_BACKEND: " B ", AGENTD_PORT: "2" };
  const chosen = async (origin: object) =>
    loadJson(config, origin).then(({ backend, settings }) => [backend.value, settings.server.port]);
  expect(await chosen({ env: { AGENTD_BACKEND: " " } })).toEqual(["a", 1]);
  expect(await chosen({ env })).toEqual(["b", 2]);
  expect(await chosen({ env, flags: { backend: "c", port: "3" } })).toEqual(["c", 3]);
});

describe("plugins", () => {
  const source = (name: string) => `{ name: "${name}", apiVersion: 1, setup() {} }`;

  test("resolve from the config's folder, by path or as a package, and only those listed are imported", async () => {
    const folder = scratch({
      "c.json": JSON.stringify({
        plugins: {
          a: { use: "./a.ts" },
          b: { use: "./b.mjs" },
          esm: {},
          cjs: {},
          broken: { use: "./broken.mjs" },
        },
      }),
      "a.ts": `import { definePlugin, z } from "agentd/plugin";\nexport default definePlugin({ ...${source("a")}, options: z.object({}) });`,
      "b.mjs": `import { definePlugin } from "agentd/plugin";\nexport default definePlugin(${source("b")});`,
      "broken.mjs": 'throw new Error("broken at import");',
      "packages/esm/package.json": '{ "type": "module", "exports": { "import": "./main.js" } }',
      "packages/esm/main.js": `import "agentd/plugin";\nexport default ${source("esm")};`,
      "packages/cjs/index.js": `module.exports = ${source("cjs")};`,
    });
    mkdirSync(join(folder, "node_modules"));
    for (const name of ["esm", "cjs"])
      symlinkSync(join(folder, "packages", name), join(folder, "node_modules", name));
    const { plugins } = await load(join(folder, "c.json"));
    expect(plugins.map(({ plugin, failure }) => plugin?.name ?? failure)).toEqual([
      "a",
      "b",
      "esm",
      "cjs",
      "broken at import",
    ]);
  });
});
