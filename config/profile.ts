import { z } from "zod";
import { openProfileFields } from "../core/api/profile.js";
import { createSessionSchema, variableName, variablesSchema } from "../core/api/session.js";
import { secretSchema } from "../core/plugin/secrets.js";

const variableSchema = z.union([variablesSchema.valueType, secretSchema], {
  error:
    'expected text, null, or a secret: { variable: "NAME" }, { file: "path" } or { command: ["program"] }',
});

/** A named set of a request's fields, so it is spelled as a request is. */
export const profileSchema = openProfileFields.extend({
  ...createSessionSchema.pick({ options: true, limits: true, env_files: true }).shape,
  description: z.string().optional(),
  env: z.record(variableName, variableSchema).optional(),
});

export type Profile = z.output<typeof profileSchema>;
