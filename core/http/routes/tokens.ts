import { inject, injectable } from "tsyringe";
import { z } from "zod";
import { Tokens } from "../../access/tokens.js";
import { createTokenSchema, newTokenSchema, tokenSchema } from "../../api/token.js";
import { Backends } from "../../sessions/backends.js";
import { Profiles } from "../../sessions/profiles.js";
import { Sessions } from "../../sessions/sessions.js";
import { grantOf } from "../../sessions/token-scope.js";
import { type Route, route } from "../route.js";

/** Named tokens. */
@injectable()
export class TokenRoutes {
  readonly routes: Route[];

  constructor(
    @inject(Tokens) tokens: Tokens,
    @inject(Sessions) sessions: Sessions,
    @inject(Backends) backends: Backends,
    @inject(Profiles) profiles: Profiles,
  ) {
    this.routes = [
      route({
        method: "POST",
        path: "/v1/tokens",
        summary: "Make a token",
        role: "owner",
        body: createTokenSchema,
        gives: newTokenSchema,
        statuses: { 201: "It is made." },
        async handle({ c, caller, body }) {
          profiles.check(body.profiles ?? [], caller);
          return c.json(tokens.create(await grantOf(body, caller, sessions, backends), caller.name), 201);
        },
      }),
      route({
        method: "GET",
        path: "/v1/tokens",
        summary: "List the named tokens, without their secrets",
        role: "owner",
        gives: z.object({ tokens: z.array(tokenSchema) }),
        handle: () => ({ tokens: tokens.list() }),
      }),
      route({
        method: "DELETE",
        path: "/v1/tokens/:id",
        summary: "Revoke a token, and close its sockets",
        role: "owner",
        gives: tokenSchema,
        handle: ({ id }) => tokens.revoke(id),
      }),
    ];
  }
}
