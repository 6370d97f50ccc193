/** What kind of control a value of a JSON Schema gets. */
export type Shape = Notes &
  (
    | { readonly kind: "text" | "number" | "json" }
    | { readonly kind: "choice"; readonly values: readonly unknown[] }
    | { readonly kind: "list"; readonly item: Shape }
    | { readonly kind: "object"; readonly members: readonly Member[] }
    | { readonly kind: "either"; readonly forms: readonly Shape[] }
  );

interface Notes {
  readonly title?: string;
  readonly description?: string;
  /** What holds if it is left out. */
  readonly usual?: unknown;
}

export interface Member {
  readonly key: string;
  readonly isRequired: boolean;
  readonly shape: Shape;
}

type Fields = Readonly<Record<string, unknown>>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const fieldsOf = (value: unknown): Fields => (isFields(value) ? value : {});
const listOf = (value: unknown): unknown[] | undefined => (Array.isArray(value) ? value : undefined);
const textOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

function pointedAt(document: unknown, reference: string): unknown {
  const keys = reference.split("/").slice(1);
  return keys.reduce((at, key) => fieldsOf(at)[key.replaceAll("~1", "/").replaceAll("~0", "~")], document);
}

function unionOf(forms: readonly Shape[]): Shape {
  const [only] = forms;
  if (!only || forms.some(({ kind }) => kind === "json")) return { kind: "json" };
  if (forms.length === 1) return only;
  if (forms.some(({ kind }) => kind !== "choice")) return { kind: "either", forms };
  return { kind: "choice", values: forms.flatMap((form) => (form.kind === "choice" ? form.values : [])) };
}

function bareShapeOf(schema: Fields, read: (part: unknown) => Shape): Shape {
  const { type, properties, additionalProperties: others, items } = schema;
  const values = listOf(schema.enum) ?? ("const" in schema ? [schema.const] : undefined);
  if (values) return { kind: "choice", values };
  const forms =
    listOf(schema.anyOf) ?? listOf(schema.oneOf) ?? listOf(type)?.map((each) => ({ ...schema, type: each }));
  if (forms) return unionOf(forms.filter((form) => fieldsOf(form).type !== "null").map(read));
  if (type === "boolean") return { kind: "choice", values: [true, false] };
  if (type === "string") return { kind: "text" };
  if (type === "number" || type === "integer") return { kind: "number" };
  if (type === "array" && isFields(items) && !schema.prefixItems) return { kind: "list", item: read(items) };
  if (type !== "object" || !isFields(properties)) return { kind: "json" };
  const members = Object.entries(properties).map(([key, part]) => ({
    key,
    isRequired: listOf(schema.required)?.includes(key) ?? false,
    shape: read(part),
  }));
  return members.length === 0 && others ? { kind: "json" } : { kind: "object", members };
}

/** Reads a schema that is a part of `document`. What has no control of its own, or holds itself, is typed as JSON. */
export function shapeOf(part: unknown, document: unknown, followed: readonly string[] = []): Shape {
  const schema = fieldsOf(part);
  const reference = textOf(schema.$ref);
  let shape: Shape = { kind: "json" };
  if (reference === undefined) shape = bareShapeOf(schema, (inner) => shapeOf(inner, document, followed));
  else if (!followed.includes(reference))
    shape = shapeOf(pointedAt(document, reference), document, [...followed, reference]);
  return {
    ...shape,
    title: textOf(schema.title) ?? shape.title,
    description: textOf(schema.description) ?? shape.description,
    usual: schema.default ?? shape.usual,
  };
}

export function isBlank(shape: Shape): boolean {
  return shape.kind === "object" && shape.members.length === 0;
}
