import { type Checker, SymbolFlags, type Type, TypeFlags, type Symbol as TypeSymbol } from "typescript/sync";
import { Comparison, type Form, lazy, type Member, type Shape, toldApart } from "./compatibility.js";
import { type Compiler, isExperimental, resolved } from "./compiler.js";

/** What users write, though no exported function takes it. */
const GIVEN_BY_USERS = ["ClientFrame", "InProcessAgent"];
/** What users only pass on and never make, though an exported function takes it. */
const MADE_BY_AGENTD = ["Client", "AgentScreen", "AgentMessage", "Launch", "Sink"];

/** Reads the types of one snapshot as shapes. */
class TypeShapes {
  readonly #forms = new Map<number, Form>();

  constructor(
    private readonly checker: Checker,
    private readonly file: string,
  ) {}

  of(type: Type): Shape {
    const parts = type.isUnionType() ? type.getTypes() : [type];
    return toldApart(
      parts.map((part) => {
        const form = this.#forms.get(part.id) ?? this.#formOf(part);
        this.#forms.set(part.id, form);
        return form;
      }),
    );
  }

  isOwn(symbol: TypeSymbol | undefined): boolean {
    return symbol?.declarations[0]?.path.toLowerCase() === this.file.toLowerCase();
  }

  #formOf(type: Type): Form {
    if (type.isStringLiteralType())
      return { label: JSON.stringify(type.value), within: ["string"], isOneOfMany: true };
    if (type.isIntrinsicType()) return { label: type.intrinsicName };
    if (type.isTypeParameter()) return { label: "a type parameter" };
    if (type.isIntersectionType() && type.getTypes().some(({ flags }) => flags & TypeFlags.String))
      return { label: "string" };
    if (!type.isObjectType() && !type.isIntersectionType()) return { label: this.checker.typeToString(type) };

    const symbol = type.getSymbol();
    if ((type.isTypeReference() || type.isClassOrInterface()) && !this.isOwn(symbol)) {
      const label = symbol?.name ?? "a tuple";
      const given = type.isTypeReference() ? this.checker.getTypeArguments(type) : [];
      const members = lazy(() => new Map(given.map((inner, at) => [`<${at}>`, { shape: this.of(inner) }])));
      return { label, within: [`Readonly${label}`], members };
    }
    const label = type.getCallSignatures().length > 0 ? "function" : "object";
    const members = lazy(() => new Map([...this.#fieldsOf(type), ...this.#callsOf(type)]));
    return { label, members, isAgentds: MADE_BY_AGENTD.includes(symbol?.name) };
  }

  #memberOf(type: Type, isOptional: boolean): Member {
    return { isOptional, shape: this.of(type).filter(({ label }) => !isOptional || label !== "undefined") };
  }

  *#fieldsOf(type: Type): Generator<[string, Member]> {
    const fields = type.getProperties();
    for (const [at, inner] of this.checker.getTypeOfSymbol(fields).entries())
      yield [fields[at].name, this.#memberOf(inner, Boolean(fields[at].flags & SymbolFlags.Optional))];
    for (const { valueType } of type.getIndexInfos())
      yield ["[key]", { shape: this.of(valueType), isOptional: true }];
  }

  *#callsOf(type: Type): Generator<[string, Member]> {
    for (const [overload, call] of [
      ...type.getCallSignatures(),
      ...type.getConstructSignatures(),
    ].entries()) {
      const mark = "'".repeat(overload);
      for (const [at, parameter] of call.getParameters().entries()) {
        const isOptional = this.checker.isOptionalParameter(parameter.declarations[0].resolve());
        yield [
          `(${at})${mark}`,
          { ...this.#memberOf(this.checker.getTypeOfSymbol(parameter), isOptional), isReversed: true },
        ];
      }
      // What `definePlugin` gives back is still the user's own, and not something that agentd provides.
      const result = call.getReturnType();
      const isIdentity = result.isObjectType() && result.id === call.getTypeParameterAtPosition(0).id;
      if (!isIdentity) yield [`()${mark}`, { shape: this.of(result) }];
    }
  }
}

/** A snapshot's exports, as `entry.name`. */
function exportsOf({ checker }: Compiler, file: string) {
  const entries = checker.getExportsOfModule(checker.getSymbolOfSourceFile(file));
  return new Map(
    entries.flatMap((entry) =>
      checker
        .getExportsOfModule(entry)
        .map((symbol) => [`${entry.name}.${symbol.name}`, resolved(checker, symbol)] as const),
    ),
  );
}

/** The breaks between two snapshots of the types, which the compiler has read. */
export function typeBreaks(compiler: Compiler, oldFile: string, newFile: string): string[] {
  const { checker } = compiler;
  const [was, is] = [new TypeShapes(checker, oldFile), new TypeShapes(checker, newFile)];
  const promised = [...exportsOf(compiler, oldFile)].filter(([, symbol]) => !isExperimental(checker, symbol));
  const heirs = exportsOf(compiler, newFile);
  const comparison = new Comparison();
  // Values first, as they show which way each type travels.
  for (const meaning of [SymbolFlags.Value, SymbolFlags.Type]) {
    for (const [name, old] of promised.filter(([, { flags }]) => flags & meaning)) {
      const now = heirs.get(name);
      if (!now || !(now.flags & meaning) || isExperimental(checker, now))
        comparison.breaks.push(`${name} is gone`);
      else if (!was.isOwn(old)) continue;
      else if (meaning === SymbolFlags.Value)
        comparison.shapes(
          name,
          was.of(checker.getTypeOfSymbol(old)),
          is.of(checker.getTypeOfSymbol(now)),
          "got",
        );
      else {
        const [before, after] = [old, now].map((symbol) => checker.getDeclaredTypeOfSymbol(symbol));
        comparison.shapes(
          name,
          was.of(before),
          is.of(after),
          GIVEN_BY_USERS.includes(old.name) ? "given" : "named",
        );
      }
    }
  }
  return comparison.breaks;
}
