import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { AgentdError, errnoOf, Hono, type RouteEnv } from "agentd/plugin";

const BUILT = new URL("./built/", import.meta.url);
const FILE_NAME = /^[\w-]+\.\w+$/;
const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
  ".webmanifest": "application/manifest+json",
};

/** xterm.js writes its own styles. With nothing allowed from elsewhere, a style can send nothing out. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self'",
  "connect-src 'self'",
  "manifest-src 'self'",
  "worker-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

const HEADERS = {
  "content-security-policy": POLICY,
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
};

async function serve(folder: "" | "assets/", name: string): Promise<Response> {
  const type = TYPES[extname(name)];
  const missing = new AgentdError("not_found", "the console has no such file");
  if (!type || !FILE_NAME.test(name)) throw missing;
  const body = await readFile(new URL(folder + name, BUILT)).catch((error: unknown) =>
    Promise.reject(errnoOf(error) === "ENOENT" ? missing : error),
  );
  // An asset's name has its content's hash in it.
  const caching = folder ? "public, max-age=31536000, immutable" : "no-cache";
  return new Response(body, { headers: { ...HEADERS, "content-type": type, "cache-control": caching } });
}

export function routesOf(): Hono<RouteEnv> {
  return new Hono<RouteEnv>()
    .get("/", (c) => {
      const { pathname } = new URL(c.req.url);
      // The page finds its files, and the API, by relative paths.
      return pathname.endsWith("/")
        ? serve("", "index.html")
        : c.redirect(`./${pathname.split("/").at(-1)}/`);
    })
    .get("/assets/:name", (c) => serve("assets/", c.req.param("name")))
    .get("/:name", (c) => serve("", c.req.param("name")));
}
