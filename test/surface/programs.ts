import { join, relative } from "node:path";
import { project, withCompiler } from "./compiler.js";
import { examplesOf, PAGES, read } from "./manual.js";

/** What an example may take for granted. */
const GRANTED = 'declare const client: import("agentd/client").Client;';
const asConfig = (part: string) => `import { defineConfig } from "agentd/config";\ndefineConfig({${part}});`;

const EXAMPLE_PLUGIN = "docs/example-plugin/index.ts";

/** The manual's examples in TypeScript or JavaScript, as the files of a project. */
export function manualsPrograms(): Record<string, string> {
  const examples = PAGES.flatMap((page) =>
    examplesOf(page).map((code, index) => {
      const name = /^\/\/ ([\w.-]+\.ts)\n/.exec(code)?.[1] ?? `example-${index + 1}.ts`;
      const isPartOfConfig = /^(\/\/.*\n)*\w+: /.test(code);
      return [`${page}/${name}`, `${isPartOfConfig ? asConfig(code) : code}\nexport {};`];
    }),
  );
  return { "granted.d.ts": GRANTED, [EXAMPLE_PLUGIN]: read(EXAMPLE_PLUGIN), ...Object.fromEntries(examples) };
}

/** What the compiler finds wrong with these files, against the build. */
export function faultsIn(files: Record<string, string>): string[] {
  const folder = project(files);
  const paths = Object.keys(files).map((name) => join(folder, name));
  const faults = withCompiler(paths, ({ program }) => [
    ...program.getSyntacticDiagnostics(paths),
    ...program.getSemanticDiagnostics(paths),
  ]);
  return faults.map(({ fileName, text }) => `${relative(folder, fileName)}: ${text}`);
}
