import { z } from "zod";
import { seconds } from "./quantities.js";
import { ROLES } from "./roles.js";

const names = z.array(z.string().min(1)).max(1000);

export const tokenNameSchema = z.string().regex(/^[^\p{C}]{1,64}$/u, "expected 1 to 64 printable characters");

export const createTokenSchema = z
  .strictObject({
    role: z.enum(ROLES),
    name: tokenNameSchema.optional().describe("What logs call its holder."),
    sessions: names
      .optional()
      .describe(
        "The sessions that it reaches, besides those it starts. Left out: all, or none for an agent.",
      ),
    backends: names.optional().describe("The only backends that it may use."),
    profiles: names.optional().describe("It may start sessions only from these profiles."),
    ttl_s: seconds.optional().describe("Left out, it lasts until it is revoked."),
  })
  .refine(
    ({ role, sessions, backends, profiles }) => role !== "owner" || !(sessions || backends || profiles),
    'an owner can make any token, so a scope would not hold; use the role "operator"',
  );

export const tokenSchema = z.object({
  id: z.string(),
  name: z.string(),
  kind: z
    .enum(["token", "sign_in", "share"])
    .default("token")
    .describe("A program's token, a browser's sign-in, or a share link."),
  role: z.enum(ROLES),
  sessions: names.nullable().describe("By id. Null for all."),
  backends: names.nullable(),
  profiles: names.nullable(),
  created_by: z.string(),
  created_at: z.iso.datetime(),
  expires_at: z.iso.datetime().nullable(),
});

export const newTokenSchema = tokenSchema.extend({ token: z.string().describe("Shown only this once.") });

/** The body of `POST /v1/tokens`. */
export type CreateToken = z.input<typeof createTokenSchema>;

/** A token, without its secret. */
export type TokenInfo = z.output<typeof tokenSchema>;

/** A token that was just made, with its secret. */
export type NewToken = z.output<typeof newTokenSchema>;
