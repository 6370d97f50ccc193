import { createHash } from "node:crypto";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { inject, injectable } from "tsyringe";
import type { HttpContext } from "./context.js";

/** The most that browsers allow. The token's own end comes first. */
const COOKIE_S = 400 * 86_400;

/** The cookie in which a browser keeps its token. */
@injectable()
export class SignInCookie {
  readonly #name: string;

  /** Browsers keep one set of cookies for all ports, so each daemon has its own name. */
  constructor(@inject("stateDir") stateDir: string) {
    this.#name = `agentd_${createHash("sha256").update(stateDir).digest("hex").slice(0, 8)}`;
  }

  /** A page on another port is the same site, and so gets the cookie sent along. It does not count then. */
  read(c: HttpContext): string | undefined {
    const site = c.req.header("sec-fetch-site") ?? "none";
    return site === "same-origin" || site === "none" ? getCookie(c, this.#name) : undefined;
  }

  /** For deciding where to send a browser, and for nothing that needs a right. */
  peek(c: HttpContext): string | undefined {
    return getCookie(c, this.#name);
  }

  write(c: HttpContext, token: string, secure: boolean): void {
    setCookie(c, this.#name, token, { httpOnly: true, sameSite: "Lax", secure, path: "/", maxAge: COOKIE_S });
  }

  clear(c: HttpContext): void {
    deleteCookie(c, this.#name, { path: "/" });
  }
}
