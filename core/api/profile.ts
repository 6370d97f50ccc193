import { z } from "zod";
import { createSessionSchema, sessionSchema } from "./session.js";

export const profileInfoSchema = z.object({
  name: z.string(),
  description: z.string().nullable(),
  ...createSessionSchema.pick({
    backend: true,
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
    max_lifetime_s: true,
    idle_timeout_s: true,
  }).shape,
  limits: sessionSchema.shape.limits.optional(),
  variables: z.array(z.string()).describe("The names of those that it sets, apart from its env files'."),
  options: z.array(z.string()).describe("The names of the backend's options that it sets."),
});

/** A profile in the config, without the values of its variables and options. */
export type ProfileInfo = z.output<typeof profileInfoSchema>;
