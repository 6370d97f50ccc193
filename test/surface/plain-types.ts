import { type Checker, SymbolFlags, type Type, TypeFlags, type Symbol as TypeSymbol } from "typescript/sync";

const indented = (text: string) => text.replace(/^/gm, "  ");
const withNullLast = (a: string, b: string) => (a !== "null" && (b === "null" || a < b) ? -1 : 1);

/** Writes out the types that zod infers, as a person would have declared them. */
export class PlainTypes {
  /** Each alias, by its type as it is written with no alias in it. */
  readonly #aliases = new Map<string, TypeSymbol>();
  /** Each question to the compiler is a call to another process. */
  readonly #texts = new Map<string, string>();

  constructor(
    private readonly checker: Checker,
    aliases: readonly TypeSymbol[],
    private readonly onMention: (symbol: TypeSymbol) => void,
  ) {
    for (const alias of aliases) {
      const text = this.#text(this.#partsOf(checker.getDeclaredTypeOfSymbol(alias)), false);
      if (!this.#aliases.has(text)) this.#aliases.set(text, alias);
    }
  }

  definitionOf(alias: TypeSymbol): string {
    return this.#text(this.#partsOf(this.checker.getDeclaredTypeOfSymbol(alias)), true);
  }

  #partsOf = (type: Type): readonly Type[] => (type.isUnionType() ? type.getTypes() : [type]);

  #text(parts: readonly Type[], mayName: boolean): string {
    const texts = parts.map((part) => this.#one(part, mayName)).sort(withNullLast);
    const all =
      texts.includes("true") && texts.includes("false")
        ? texts.filter((text) => text !== "true").map((text) => (text === "false" ? "boolean" : text))
        : texts;
    return all.join(" | ").length <= 90 || all.length === 1
      ? all.join(" | ")
      : `\n${indented(all.map((text) => `| ${text}`).join("\n"))}`;
  }

  /** A type inside another, by its name if it has one. */
  #inner(type: Type, mayName: boolean, isOptional = false): string {
    if (type.getAliasSymbol()?.name === "Json") return "Json";
    const parts = this.#partsOf(type).filter(({ flags }) => !(isOptional && flags & TypeFlags.Undefined));
    const solid = parts.filter(({ flags }) => !(flags & TypeFlags.Null));
    const alias = mayName && this.#aliases.get(this.#text(solid, false));
    if (!alias) return this.#text(parts, mayName);
    this.onMention(alias);
    return solid.length < parts.length ? `${alias.name} | null` : alias.name;
  }

  #one(type: Type, mayName: boolean): string {
    const key = `${type.id} ${mayName}`;
    if (!this.#texts.has(key)) this.#texts.set(key, this.#spell(type, mayName));
    return this.#texts.get(key);
  }

  #spell(type: Type, mayName: boolean): string {
    if (type.isStringLiteralType()) return JSON.stringify(type.value);
    const { checker } = this;
    if (type.isIntrinsicType()) return type.intrinsicName;
    if (type.isIntersectionType()) return `(${checker.typeToString(type)})`;
    if (!type.isObjectType()) return checker.typeToString(type);
    if (checker.isArrayType(type)) {
      const item = this.#inner(checker.getTypeArguments(type)[0], mayName);
      return /^[^{].*\|/s.test(item) ? `(${item})[]` : `${item}[]`;
    }
    const symbol = type.getSymbol();
    if (symbol && symbol.flags & SymbolFlags.Interface) {
      this.onMention(symbol);
      return symbol.name;
    }
    const [index] = type.getIndexInfos();
    if (index) return `Record<string, ${this.#inner(index.valueType, mayName)}>`;
    const symbols = type.getProperties();
    const types = checker.getTypeOfSymbol(symbols);
    const fields = symbols.map((field, at) => {
      const isOptional = Boolean(field.flags & SymbolFlags.Optional);
      const text = this.#inner(types[at], mayName, isOptional);
      return `${field.name}${isOptional ? "?" : ""}: ${text};`.replace(/ $/m, "");
    });
    const line = `{ ${fields.sort().join(" ").slice(0, -1)} }`;
    return line.length <= 80 && !line.includes("\n") ? line : `{\n${indented(fields.join("\n"))}\n}`;
  }
}
