import type { Hono } from "hono";
import { inject, injectable } from "tsyringe";
import type { Settings } from "../../config/schema.js";
import { reaches } from "../access/principal.js";
import { SignIns } from "../access/sign-ins.js";
import { Tokens } from "../access/tokens.js";
import { isAgentdError } from "../api/errors.js";
import { homeOf } from "../plugin/describe.js";
import type { LoadedPlugin } from "../plugin/loaded-plugin.js";
import { Sessions } from "../sessions/sessions.js";
import type { HttpContext, HttpEnv } from "./context.js";
import { SignInCookie } from "./cookie.js";

/** The two addresses that people open, rather than programs. Their redirects are relative, so any proxy's prefix holds. */
@injectable()
export class BrowserEntry {
  constructor(
    @inject(SignIns) private readonly signIns: SignIns,
    @inject(SignInCookie) private readonly cookie: SignInCookie,
    @inject(Tokens) private readonly tokens: Tokens,
    @inject(Sessions) private readonly sessions: Sessions,
    @inject("plugins") private readonly plugins: readonly LoadedPlugin[],
    @inject("settings") private readonly settings: Settings,
  ) {}

  mount(app: Hono<HttpEnv>): void {
    app.get("/", (c) => {
      const home = homeOf(this.plugins);
      return home
        ? c.redirect(`.${home}`)
        : c.text("This is agentd. No configured plugin has a page for browsers.\n");
    });
    app.get("/sign-in/:code", (c) => {
      c.header("cache-control", "no-store");
      // Something that only looks at a link must not use it up.
      if (c.req.method === "HEAD" || c.req.header("sec-purpose")) return c.body(null, 204);
      try {
        return this.#signIn(c, c.req.param("code"));
      } catch (error) {
        if (!isAgentdError(error)) throw error;
        return c.text(`agentd: ${error.message}.\n${error.hint}\n`, 401);
      }
    });
  }

  #signIn(c: HttpContext, code: string): Response {
    const held = this.tokens.identify(this.cookie.peek(c));
    const { token, page, isSecure, shows } = this.signIns.redeem(code, held);
    const shown = this.sessions.byId(shows ?? "");
    // Whoever tries their own share link stays signed in as themselves.
    const isInAlready =
      held && shown && this.tokens.describe(held).kind === "sign_in" && reaches(held, shown.record);
    const { tls, publicUrl } = this.settings.server;
    if (token !== undefined && !isInAlready)
      this.cookie.write(c, token, isSecure ?? Boolean(tls || publicUrl?.startsWith("https:")));
    return c.redirect(`../${page}`, 303);
  }
}
