import { z } from "zod";
import { createSessionSchema, variableName, variablesSchema } from "../core/api/session.js";
import { secretSchema } from "../core/plugin/secrets.js";

const variableSchema = z.union([variablesSchema.valueType, secretSchema], {
  error:
    'expected text, null, or a secret: { variable: "NAME" }, { file: "path" } or { command: ["program"] }',
});

/** A named set of a request's fields, so it is spelled as a request is. */
export const profileSchema = createSessionSchema
  .pick({
    backend: true,
    options: true,
    limits: true,
    network: true,
    security_level: true,
    audience: true,
    with: true,
    agent: true,
    mode: true,
    args: true,
    command: true,
    cwd: true,
    labels: true,
    env_files: true,
    max_lifetime_s: true,
    idle_timeout_s: true,
  })
  .extend({
    description: z.string().optional(),
    env: z.record(variableName, variableSchema).optional(),
  });

export type Profile = z.output<typeof profileSchema>;
