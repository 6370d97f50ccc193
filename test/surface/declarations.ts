import { join } from "node:path";
import { isIdentifier, isImportDeclaration, isSourceFile, type Node } from "typescript/ast";
import { SymbolFlags, type Symbol as TypeSymbol } from "typescript/sync";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../support/scratch.js";
import { type Compiler, isExperimental, resolved, withCompiler } from "./compiler.js";
import { PlainTypes } from "./plain-types.js";

export interface Declarations {
  /** All that the entry points reach, as one file with a namespace for each. */
  readonly text: string;
  /** What a public signature mentions, and no entry point exports. */
  readonly unexported: readonly string[];
  readonly undocumented: readonly string[];
}

const ENTRIES = Object.entries(manifest.exports).flatMap(([path, target]) =>
  typeof target === "string"
    ? []
    : [{ specifier: join(manifest.name, path), file: join(ROOT, target.types) }],
);

/** The statement of its file that a node is in. */
const statementOf = (node: Node): Node => (isSourceFile(node.parent) ? node : statementOf(node.parent));
const sourceOf = (symbol: TypeSymbol) => statementOf(symbol.declarations[0].resolve());
const isOurs = ({ declarations }: TypeSymbol) =>
  declarations[0]?.path.toLowerCase().startsWith(join(ROOT, "dist").toLowerCase());
const isInferred = (symbol: TypeSymbol) =>
  Boolean(symbol.flags & SymbolFlags.TypeAlias) && sourceOf(symbol).getText().includes("typeof ");
const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1);

function identifiersIn(node: Node, found: Node[] = []): Node[] {
  if (isIdentifier(node)) found.push(node);
  node.forEachChild((child) => void identifiersIn(child, found));
  return found;
}

/** A declaration with no comments. A class that is exported only as a type is shown as the interface that it then is. */
function tidied(source: string, isValue: boolean): string {
  const text = source
    .replace(/^ *\/\*\*.*?\*\/\n|^ *(#private|private .*?);\n/gms, "")
    .replace(/^export |import\("\.[^"]*"\)\./g, "")
    .replace(/^( +)\1/gm, "$1")
    .replace(/\n (?=\|)|(?<== )\n/g, (gap) => gap.slice(1));
  return isValue ? text : text.replace(/^declare class/, "interface");
}

function gather({ checker }: Compiler, values: ReadonlySet<string>): Declarations {
  const imports = new Set<string>();
  const reached = new Set<TypeSymbol>();

  /** Notes what a name stands for: one of our declarations, or an import from a library. */
  function reach(symbol: TypeSymbol): TypeSymbol {
    const target = resolved(checker, symbol);
    if (isOurs(target)) return reached.add(target) && target;
    const from = symbol.flags & SymbolFlags.Alias && /from (".+");$/.exec(sourceOf(symbol).getText());
    if (from) imports.add(`import { ${symbol.name} } from ${from[1]};`);
    return target;
  }

  const entries = ENTRIES.map(({ specifier, file }) => {
    const symbols = checker.getExportsOfModule(checker.getSymbolOfSourceFile(file));
    return { specifier, exports: symbols.map((symbol) => ({ name: symbol.name, target: reach(symbol) })) };
  });
  const exported = [...reached].sort(byName);
  const plain = new PlainTypes(checker, exported.filter(isInferred), reach);

  function declarationOf(symbol: TypeSymbol): string {
    if (isInferred(symbol)) return `type ${symbol.name} = ${plain.definitionOf(symbol)};`.replace(/ $/m, "");
    const source = sourceOf(symbol);
    for (const named of checker.getSymbolAtLocation(identifiersIn(source))) {
      const node = named?.declarations[0]?.resolve();
      if (!node || !isOurs(named)) continue;
      const statement = statementOf(node);
      const isTopLevel = statement === node || named.flags & SymbolFlags.BlockScopedVariable;
      if (isTopLevel || isImportDeclaration(statement)) reach(named);
    }
    const mark = isExperimental(checker, symbol) ? "/** @experimental */\n" : "";
    return mark + tidied(source.getText(), values.has(symbol.name));
  }

  const declarations = [];
  for (const symbol of reached) declarations.push({ name: symbol.name, text: declarationOf(symbol) });
  const namespaces = entries.map(({ specifier, exports }) => {
    const lines = exports
      .sort(byName)
      .map(
        ({ name, target }) =>
          `    ${isOurs(target) && target.name !== name ? `${target.name} as ` : ""}${name},\n`,
      );
    return `export namespace ${specifier.replace(/\W/g, "_")} {\n  export {\n${lines.join("")}  };\n}`;
  });
  const blocks = [
    "// The package's types, with a namespace for each entry point. `npm run surface` writes this file.",
    [...imports].sort().join("\n"),
    ...new Set(declarations.sort(byName).map(({ text }) => text)),
    ...namespaces,
    "export {};\n",
  ];
  const namesOf = (symbols: TypeSymbol[]) => [...new Set(symbols.map(({ name }) => name))].sort();
  return {
    text: blocks.join("\n\n"),
    unexported: namesOf([...reached].filter((symbol) => !exported.includes(symbol))),
    undocumented: namesOf(exported.filter((symbol) => !symbol.getDocumentationComment(checker))),
  };
}

/** Reads the declarations in the build. */
export async function publishedDeclarations(): Promise<Declarations> {
  const modules = await Promise.all(ENTRIES.map(({ specifier }) => import(specifier)));
  const values = new Set(modules.flatMap((module) => Object.keys(module)));
  return withCompiler(
    ENTRIES.map(({ file }) => file),
    (compiler) => gather(compiler, values),
  );
}
