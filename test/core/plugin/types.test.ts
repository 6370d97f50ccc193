import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, scratch } from "../../support/scratch.js";

const plugin = (
  capabilities: string,
  process: string,
  backend = "",
) => `import { definePlugin, z } from "agentd/plugin";
export default definePlugin({
  name: "x", apiVersion: 1, options: z.object({ size: z.number().default(1) }), capabilities: ${capabilities},
  setup: ({ options }) => ({ backend: { ${backend} start: async (launch, sink) => {
    sink.output(new Uint8Array(options.size + launch.cols));
    return { stop: async () => {}, ${process} };
  } } }),
});`;

test("the compiler holds a backend to its declared capabilities, through the published types", () => {
  const folder = scratch({
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({
      compilerOptions: {
        strict: true,
        module: "nodenext",
        noEmit: true,
        types: ["node"],
        skipLibCheck: true,
      },
    }),
    "minimal.ts": plugin("{ terminal_streaming: true }", ""),
    "interactive.ts": plugin("{ interactive: true }", "write: async () => {}"),
    "by-options.ts": plugin("({ size }) => ({ pipes: size > 1 })", ""),
    "config.ts":
      'import { defineConfig } from "agentd/config";\nimport use from "./minimal.js";\nexport default defineConfig({ plugins: { mine: { use } } });',
    "bad-config.ts":
      'import { defineConfig } from "agentd/config";\nexport default defineConfig({ sever: {} });',
    "bad-no-write.ts": plugin("{ interactive: true }", ""),
    "bad-no-health.ts": plugin("{ health_check: true }", ""),
    "bad-no-recover.ts": plugin("{ persistence: true }", "handle: 1"),
  });
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/agentd"));
  symlinkSync(join(ROOT, "node_modules/@types"), join(folder, "node_modules/@types"));

  const { stdout } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), ["--pretty", "false"], {
    cwd: folder,
    encoding: "utf8",
  });
  const failing = new Set([...stdout.matchAll(/^(\S+\.ts)\(/gm)].map(([, file]) => file));
  expect([...failing].sort(), stdout).toEqual([
    "bad-config.ts",
    "bad-no-health.ts",
    "bad-no-recover.ts",
    "bad-no-write.ts",
  ]);
});
