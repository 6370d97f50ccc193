import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { API, type Checker, type Program, SymbolFlags, type Symbol as TypeSymbol } from "typescript/sync";
import manifest from "../../package.json" with { type: "json" };
import { ROOT, scratch } from "../support/scratch.js";

export interface Compiler {
  readonly program: Program;
  readonly checker: Checker;
}

/** The compiler answers thousands of questions from another process, which is slow on a busy machine. */
export const COMPILER_MS = 600_000;

const OPTIONS = { strict: true, module: "nodenext", target: "es2023", lib: ["es2023"], types: ["node"] };

/** A scratch folder with these files, from which agentd and its libraries can be imported. */
export function project(files: Record<string, string>): string {
  const { name, type, exports } = manifest;
  const folder = scratch({ "package.json": JSON.stringify({ name, type, exports }), ...files });
  for (const shared of ["node_modules", "dist"]) symlinkSync(join(ROOT, shared), join(folder, shared));
  return folder;
}

/** Reads these files with the compiler, for as long as `work` takes. */
export function withCompiler<T>(files: readonly string[], work: (compiler: Compiler) => T): T {
  const api = new API({ cwd: ROOT });
  try {
    const { options } = api.parseJsonConfigFileContent(
      { compilerOptions: OPTIONS, files },
      { configDirectory: ROOT },
    );
    const program = api.createProgram(files, options);
    return work({ program, checker: program.getProject().checker });
  } finally {
    api.close();
  }
}

/** What an import or an export stands for. */
export const resolved = (checker: Checker, symbol: TypeSymbol) =>
  symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

export const isExperimental = (checker: Checker, symbol: TypeSymbol) =>
  symbol.getJsDocTags(checker).some(({ name }) => name === "experimental");
