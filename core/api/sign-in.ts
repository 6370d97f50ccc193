import { z } from "zod";
import { seconds } from "./quantities.js";
import { tokenNameSchema, tokenSchema } from "./token.js";

const WEEK_S = 7 * 86_400;

export const signInLinkSchema = z.strictObject({
  name: tokenNameSchema.optional().describe("What logs, and the list of tokens, call the browser."),
  session: z.string().optional().describe("The session that it opens at."),
  public: z.boolean().optional().describe("Put it on `server.publicUrl`, for another device."),
});

export const shareLinkSchema = z.strictObject({
  session: z.string().describe("The one session that it shows."),
  ttl_s: seconds.max(WEEK_S).default(3600),
});

export const linkSchema = z.object({
  url: z.string(),
  expires_at: z.iso.datetime(),
  token_id: z.string().optional().describe("For a share link: revoke this token to end it."),
});

export const identitySchema = tokenSchema.omit({ created_by: true, created_at: true });

/** The body of `POST /v1/sign-in-links`. */
export type CreateSignInLink = z.input<typeof signInLinkSchema>;

/** The body of `POST /v1/share-links`. */
export type CreateShareLink = z.input<typeof shareLinkSchema>;

/** A link that signs a browser in. */
export type Link = z.output<typeof linkSchema>;

/** Who the caller is, and what its token reaches. */
export type Identity = z.output<typeof identitySchema>;
