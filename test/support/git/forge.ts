import { execFileSync, spawn } from "node:child_process";
import { createVerify, generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { scratch } from "../scratch.js";

/** The one host that gh speaks plain HTTP to. Sessions reach it through `http_proxy`, which is this server. */
export const ORIGIN = "http://github.localhost";
export const TOKEN = "dummy-token-of-the-broker";
/** The forge takes this one too, so that a fallback on it would succeed and show. */
export const USERS_TOKEN = "dummy-token-of-the-user";
export const APP_ID = 4711;

const REPOSITORIES = ["acme/app", "acme/lib", "acme/other"];

function tokenOf({ headers: { authorization = "" } }: IncomingMessage) {
  const [scheme, value = ""] = authorization.split(" ");
  return scheme === "Basic" ? (Buffer.from(value, "base64").toString().split(":")[1] ?? "") : value;
}

/** Real `git http-backend` behind a token check, and a stand-in for a little of GitHub's API, written from its docs. */
export async function startForge() {
  const root = scratch();
  const env = { PATH: process.env.PATH, HOME: root };
  const git = (...args: string[]) => execFileSync("git", args, { cwd: root, env, encoding: "utf8" }).trim();
  for (const name of REPOSITORIES) git("init", "-q", "--bare", "--template=", "-b", "main", `${name}.git`);
  let keys: { publicKey: string; privateKey: string } | undefined;
  const app = { lifeMs: 3_600_000, minted: new Map<string, { repositories: string[] }>() };
  const seen: string[] = [];

  function isApps(jwt: string) {
    const [header = "", payload = "", signature = ""] = jwt.split(".");
    const verifier = createVerify("RSA-SHA256").update(`${header}.${payload}`);
    if (!keys || !verifier.verify(keys.publicKey, signature, "base64url")) return false;
    const { iss, iat, exp } = JSON.parse(Buffer.from(payload, "base64url").toString());
    const now = Date.now() / 1000;
    return iss === APP_ID && iat <= now && exp > now && exp <= now + 600;
  }

  async function backend(request: IncomingMessage, url: URL, body: Buffer, response: ServerResponse) {
    const cgi = spawn("git", ["http-backend"], {
      env: {
        ...env,
        GIT_PROJECT_ROOT: root,
        GIT_HTTP_EXPORT_ALL: "1",
        REMOTE_USER: "someone",
        REQUEST_METHOD: request.method,
        PATH_INFO: url.pathname.toLowerCase(),
        QUERY_STRING: url.search.slice(1),
        CONTENT_TYPE: request.headers["content-type"],
        HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      },
    });
    if (body.length > 0) cgi.stdin.write(body);
    cgi.stdin.end();
    const output = await buffer(cgi.stdout);
    const end = output.indexOf("\r\n\r\n");
    const lines = output.subarray(0, end).toString().split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "", ORIGIN);
    const [token, body] = [tokenOf(request), await buffer(request)];
    const json = (status: number, value: object) =>
      response
        .writeHead(status, { "content-type": "application/json", "www-authenticate": 'Basic realm="forge"' })
        .end(JSON.stringify(value));
    const name = /acme\/(\w+)/i.exec(url.pathname)?.[1]?.toLowerCase() ?? "";
    if (token) seen.push(token);
    if (/\/(installation|access_tokens)$/.test(url.pathname)) {
      if (!isApps(token)) return json(401, { message: "A JSON web token could not be decoded" });
      if (request.method === "GET")
        return name === "other" ? json(404, { message: "Not Found" }) : json(200, { id: 9 });
      if (url.pathname !== "/app/installations/9/access_tokens") return json(404, { message: "Not Found" });
      const minted = `ghs_${randomUUID()}`;
      app.minted.set(minted, JSON.parse(body.toString()));
      return json(201, { token: minted, expires_at: new Date(Date.now() + app.lifeMs).toISOString() });
    }
    if (![TOKEN, USERS_TOKEN].includes(token) && !app.minted.get(token)?.repositories.includes(name))
      return json(401, { message: "Bad credentials" });
    if (url.hostname.startsWith("api.")) return json(200, { answer: `api:${url.pathname}` });
    return backend(request, url, body, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const address = server.address();
  const url = `http://127.0.0.1:${typeof address === "object" && address?.port}`;

  return {
    url,
    app,
    /** Each token that was sent to it. */
    seen,
    branchesOf: (name: string) => git("-C", `${name}.git`, "branch", "--format=%(refname:short)").split("\n"),
    /** Registers the App, and gives its private key as GitHub does. */
    appKey() {
      keys = generateKeyPairSync("rsa", {
        modulusLength: 2048,
        publicKeyEncoding: { type: "spki", format: "pem" },
        privateKeyEncoding: { type: "pkcs1", format: "pem" },
      });
      return keys.privateKey;
    },
    /** A folder whose remote is this repository. */
    checkout(name: string) {
      const folder = scratch();
      git("init", "-q", "--template=", folder);
      git("-C", folder, "remote", "add", "origin", `${ORIGIN}/${name}.git`);
      return folder;
    },
    /** All the variables of a user with a throw-away home, whose traffic goes nowhere but here. */
    user(files: Record<string, string> = {}) {
      const home = scratch({ ".gitconfig": "[user]\nname = Tester\nemail = tester@example.com\n", ...files });
      const quiet = {
        GIT_SSH_COMMAND: "false",
        GIT_CONFIG_NOSYSTEM: "1",
        GH_NO_UPDATE_NOTIFIER: "1",
        GH_PAGER: "cat",
        TMPDIR: home,
      };
      return { PATH: process.env.PATH ?? "", HOME: home, http_proxy: url, https_proxy: url, ...quiet };
    },
  };
}
