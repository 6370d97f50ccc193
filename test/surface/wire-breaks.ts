import { Comparison, type Form, lazy, type Member, type Shape, toldApart } from "./compatibility.js";
import type { Wire } from "./wire.js";

// biome-ignore format: a list
const TERMS = [
  "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems",
  "pattern", "format", "default",
];

const objectOf = (members: Iterable<readonly [string, Member]>): Shape => [
  { label: "object", members: lazy(() => new Map(members)) },
];
const tableOf = <T>(table: Record<string, T>, shapeOf: (value: T) => Shape, isReversed = false): Shape =>
  objectOf(
    Object.entries(table).map(([name, value]) => [
      name,
      { shape: shapeOf(value), isOptional: true, isReversed },
    ]),
  );
const exactly = (value: unknown): Shape => [{ label: JSON.stringify(value) }];

/** Reads the JSON Schemas of one document as shapes. */
function schemaShapes(document: object) {
  const shapes = new Map<object, Shape>();
  const at = (address: string) =>
    address
      .split("/")
      .slice(1)
      .reduce((node, key) => node[key], document);

  function formOf(schema, type: string): Form {
    const { items, properties = {}, required = [], additionalProperties: rest } = schema;
    const members = lazy(() => {
      const found = new Map<string, Member>();
      for (const [name, field] of Object.entries(properties))
        found.set(name, { shape: shapeOf(field), isOptional: !required.includes(name) });
      for (const name of required) if (!found.has(name)) found.set(name, { shape: shapeOf(rest) });
      if (rest || items) found.set("[]", { shape: shapeOf(rest || items), isOptional: true });
      return found;
    });
    const terms = Object.fromEntries(Object.entries(schema).filter(([term]) => TERMS.includes(term)));
    return { label: type, within: type === "integer" ? ["number"] : [], terms, members };
  }

  function formsOf(schema): Shape {
    if (schema.$ref) return shapeOf(at(schema.$ref));
    const choices = schema.anyOf ?? schema.oneOf;
    if (choices) return toldApart(choices.flatMap(shapeOf));
    const values = schema.enum ?? ("const" in schema && [schema.const]);
    if (!values) return [schema.type ?? "unknown"].flat().map((type) => formOf(schema, type));
    return values.map((value) => ({
      label: JSON.stringify(value),
      within: [typeof value],
      isOneOfMany: true,
      terms: value === schema.default ? { default: value } : {},
    }));
  }

  function shapeOf(schema: object): Shape {
    if (!shapes.has(schema)) shapes.set(schema, formsOf(Object(schema)));
    return shapes.get(schema);
  }
  return shapeOf;
}

function operationShape(operation, shapeOf: (schema: object) => Shape): Shape {
  const { parameters = [], requestBody, responses } = operation;
  const members = new Map<string, Member>();
  for (const key of ["operationId", "x-role", "x-share-link"])
    if (key in operation) members.set(key, { shape: exactly(operation[key]) });
  for (const { name, schema, required } of parameters)
    members.set(`?${name}`, { shape: shapeOf(schema), isOptional: !required, isReversed: true });
  if (requestBody) {
    const shape = shapeOf(requestBody.content["application/json"].schema);
    members.set("body", { shape, isOptional: !requestBody.required, isReversed: true });
  }
  for (const [status, { content = {}, "x-frames": frames = {} }] of Object.entries(responses)) {
    for (const [type, { schema, "x-event": event }] of Object.entries(content))
      members.set(type === "application/json" ? status : `${status} ${type}`, {
        shape: shapeOf(event ?? schema),
      });
    for (const [side, frame] of Object.entries(frames))
      members.set(`${side}Frame`, { shape: shapeOf(frame), isOptional: true, isReversed: side === "client" });
  }
  return objectOf(members);
}

const inputsOf = (schemas: Record<string, object>) =>
  tableOf(schemas, (schema) => schemaShapes(schema)(schema), true);

function partsOf({ openapi, extras }: Wire): Record<string, Shape> {
  const shapeOf = schemaShapes(openapi);
  const { schemas } = openapi.components;
  const operations = Object.entries(openapi.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation]),
  );
  const ofPlugins = Object.entries(schemas).filter(([name]) => name.includes("."));
  return {
    routes: tableOf(Object.fromEntries(operations), (operation) => operationShape(operation, shapeOf)),
    schemas: tableOf(schemas, () => []),
    options: tableOf(Object.fromEntries(ofPlugins), shapeOf, true),
    errors: tableOf({ ...schemas.Error["x-codes"], ...extras.plugin_errors }, exactly),
    endpoints: tableOf(extras.plugin_endpoints, exactly),
    metrics: tableOf(extras.metrics, exactly),
    tools: inputsOf(extras.mcp_tools),
    config: inputsOf(extras.config),
    commands: inputsOf(extras.commands),
  };
}

/** The breaks between two snapshots of what the daemon serves. */
export function wireBreaks(old: Wire, now: Wire): string[] {
  const comparison = new Comparison();
  const heirs = partsOf(now);
  for (const [name, shape] of Object.entries(partsOf(old)))
    comparison.shapes(name, shape, heirs[name], "got");
  return comparison.breaks;
}
