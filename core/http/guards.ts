import { isIP } from "node:net";
import { finished, type Readable } from "node:stream";
import type { MiddlewareHandler } from "hono";
import { isLoopback } from "../../config/resolve.js";
import type { Settings } from "../../config/schema.js";
import { asAgent } from "../access/principal.js";
import type { Tokens } from "../access/tokens.js";
import { AgentdError } from "../api/errors.js";
import { ROLE_HEADER } from "../api/roles.js";
import type { HttpEnv } from "./context.js";
import type { SignInCookie } from "./cookie.js";

const LAST_ANSWER_MS = 250;

function urlOf(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

/** Refuses what a hostile page could send: another name pointed at this address, or a cross-site request. */
export function hostAndOrigin({
  host,
  publicUrl = "",
  allowedHosts,
}: Settings["server"]): MiddlewareHandler<HttpEnv> {
  const published = urlOf(publicUrl);
  const names = new Set(
    [host, published?.hostname, ...allowedHosts].map((name) => name?.toLowerCase().replace(/^\[|\]$/g, "")),
  );
  const isOurs = (name: string): boolean =>
    names.has(name) || isLoopback(name) || (isIP(name) !== 0 && !isLoopback(host));

  return (c, next) => {
    const hostHeader = c.req.header("host") ?? "";
    const name = /^(?:\[([\da-f:.]+)\]|([^:@/]+))(?::\d+)?$/i
      .exec(hostHeader)
      ?.slice(1)
      .join("")
      .toLowerCase();
    if (!name || !isOurs(name)) {
      throw new AgentdError("bad_host", `${JSON.stringify(hostHeader)} is not a name of this daemon`, {
        hint: "To reach it by that name, set server.publicUrl or add it to server.allowedHosts.",
      });
    }
    const origin = c.req.header("origin");
    if (
      origin !== undefined &&
      origin !== published?.origin &&
      urlOf(origin)?.host !== hostHeader.toLowerCase()
    ) {
      throw new AgentdError("bad_origin", `pages of ${JSON.stringify(origin)} may not call this daemon`, {
        hint: "Behind a proxy, set server.publicUrl to the address that browsers use.",
      });
    }
    return next();
  };
}

/** Finds out who is calling. Each route decides whom it lets in. */
export function identify(tokens: Tokens, cookie: SignInCookie): MiddlewareHandler<HttpEnv> {
  return (c, next) => {
    // A proxy in front may have an Authorization of its own kind.
    const token = /^Bearer +(\S+) *$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? cookie.read(c);
    const role = c.req.header(ROLE_HEADER);
    if (role !== undefined && role !== "agent")
      throw new AgentdError("invalid_request", `the ${ROLE_HEADER} header can only be "agent"`);
    const holder = tokens.identify(token);
    c.set("token", token);
    c.set("caller", holder && role ? asAgent(holder) : holder);
    if (holder && c.env.outgoing) cutOffAt(holder.ended, c.env.outgoing);
    return next();
  };
}

/** A wait or a stream must not outlast its token. The delay lets a request that itself ended the token be answered. */
function cutOffAt(ended: AbortSignal, response: NonNullable<HttpEnv["Bindings"]["outgoing"]>): void {
  const cut = (): void =>
    void setTimeout(() => response.writableEnded || response.destroy(), LAST_ANSWER_MS).unref();
  ended.addEventListener("abort", cut);
  response.once("close", () => ended.removeEventListener("abort", cut));
}

/** Undefined past the limit. The rest is then left unread: to destroy the stream would take the refusal with it. */
function bodyOf(incoming: Readable, limit: number): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    function take(chunk: Buffer): void {
      chunks.push(chunk);
      length += chunk.length;
      if (length <= limit) return;
      incoming.off("data", take).pause();
      resolve(undefined);
    }
    finished(incoming.on("data", take), (error) => (error ? reject(error) : resolve(Buffer.concat(chunks))));
  });
}

/** Reads the body into `c.var.body`, up to the limit, before any handler does. */
export function limitBody(limit: number): MiddlewareHandler<HttpEnv> {
  const tooLarge = (): AgentdError =>
    new AgentdError("too_large", `the body is larger than the limit of ${limit} bytes`, {
      hint: "Send it in pieces, or raise limits.bodySize in the config.",
    });

  return async (c, next) => {
    const { incoming } = c.env;
    if (!incoming || c.req.method === "GET" || c.req.method === "HEAD") return next();
    if (Number(c.req.header("content-length")) > limit) throw tooLarge();
    const body = await bodyOf(incoming, limit);
    if (!body) throw tooLarge();
    c.set("body", body);
    return next();
  };
}
