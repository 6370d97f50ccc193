import { expect, test } from "vitest";
import { BUILT_INS } from "../../config/built-ins.js";
import { configSchema } from "../../config/schema.js";
import { jsonSchemaOf } from "../../core/api/validation.js";

/** Every path in a JSON Schema, with the values that it is limited to and its default. */
function keysOf(schema, path: string): string[] {
  const { properties = {}, additionalProperties, items, anyOf = [], oneOf = [] } = schema;
  const values = schema.enum ? ` (${schema.enum.join(", ")})` : "";
  const fallback = typeof (schema.default ?? {}) === "object" ? "" : ` = ${JSON.stringify(schema.default)}`;
  return [
    `${path}${values}${fallback}`,
    ...Object.entries(properties).flatMap(([key, inner]) => keysOf(inner, path ? `${path}.${key}` : key)),
    ...(additionalProperties?.properties || additionalProperties?.anyOf
      ? keysOf(additionalProperties, `${path}.*`)
      : []),
    ...(items?.properties || items?.enum ? keysOf(items, `${path}[]`) : []),
    ...[...anyOf, ...oneOf].flatMap((inner) => keysOf(inner, path)),
  ];
}

async function allKeys() {
  const keys = keysOf(jsonSchemaOf(configSchema), "");
  for (const name of BUILT_INS) {
    const { options } = (await import(`../../plugins/${name}/index.ts`)).default;
    keys.push(
      `plugins.${name}`,
      ...(options ? keysOf(jsonSchemaOf(options), `plugins.${name}.options`) : []),
    );
  }
  return [...new Set(keys)].filter(Boolean).sort();
}

/** People's files depend on these. `npx vitest run config/keys --update` takes an addition; a removal breaks them. */
test("the config's keys, with those of the built-in plugins, are the released ones", async () => {
  await expect(`${(await allKeys()).join("\n")}\n`).toMatchFileSnapshot("keys.txt");
});
