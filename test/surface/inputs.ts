/** What people write outside a request, as JSON Schemas, so that it is compared with a release as requests are. */

import type { Argument, Command, Option } from "commander";
import { BUILT_INS } from "../../config/built-ins.js";
import { configSchema } from "../../config/schema.js";
import { jsonSchemaOf } from "../../core/api/validation.js";
import { buildProgram } from "../../core/cli/program.js";

export const withInner = (command: Command): Command[] => [command, ...command.commands.flatMap(withInner)];
export const pathOf = (command: Command): string =>
  command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();

/** The config, and each built-in plugin's options. */
export async function configSchemas() {
  const schemas = { file: jsonSchemaOf(configSchema) };
  for (const name of BUILT_INS) {
    const { options } = (await import(`../../plugins/${name}/index.ts`)).default;
    schemas[`plugins.${name}`] = options ? jsonSchemaOf(options) : { type: "object" };
  }
  return schemas;
}

function takenBy({ argChoices, variadic }: Argument | Option) {
  const one = argChoices ? { enum: argChoices } : { type: "string" };
  return variadic ? { type: "array", items: one } : one;
}

function schemaOf({ registeredArguments, options }: Command) {
  const inputs = [
    ...registeredArguments.map((argument, at) => [`$${at + 1}`, takenBy(argument), argument.required]),
    ...options.flatMap((option) => {
      const value = option.required || option.optional ? takenBy(option) : { type: "boolean" };
      return [option.long, option.short].filter(Boolean).map((flag) => [flag, value, option.mandatory]);
    }),
  ];
  return {
    type: "object",
    properties: Object.fromEntries(inputs),
    required: inputs.filter(([, , isRequired]) => isRequired).map(([name]) => name),
  };
}

/** Each command, with its flags, and its arguments as `$1` and so on. */
export const commandSchemas = () =>
  Object.fromEntries(withInner(buildProgram()).map((command) => [pathOf(command), schemaOf(command)]));
