import { createSign } from "node:crypto";
import { messageOf, type Secret, z } from "agentd/plugin";
import type { App, Host } from "./options.js";
import type { Repository } from "./repository.js";

const REQUEST_MS = 10_000;
/** A token must outlast the push or clone that it is given to. */
const MARGIN_MS = 10 * 60_000;

const installationSchema = z.object({ id: z.int() });
const tokenSchema = z.object({ token: z.string(), expires_at: z.coerce.date() });
const complaintSchema = z.object({ message: z.string() });

type Minted = z.output<typeof tokenSchema>;

function apiOf({ name, origin }: Host): string {
  return name === "github.com" || name.endsWith(".ghe.com") ? `https://api.${name}` : `${origin}/api/v3`;
}

/** GitHub allows ten minutes at most, and advises dating it back against clock drift. */
function signedJwt(issuer: App["id"], key: string): string {
  const now = Math.floor(Date.now() / 1000);
  const signed = [
    { alg: "RS256", typ: "JWT" },
    { iat: now - 60, exp: now + 8 * 60, iss: issuer },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  try {
    return `${signed}.${createSign("RSA-SHA256").update(signed).sign(key, "base64url")}`;
  } catch (cause) {
    throw new Error("the GitHub App's key is not a private key in PEM format", { cause });
  }
}

async function call(url: string, jwt: string, body?: object): Promise<unknown> {
  const response = await fetch(url, {
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    headers: {
      accept: "application/vnd.github+json",
      authorization: `Bearer ${jwt}`,
      "content-type": "application/json",
      "user-agent": "agentd",
    },
    signal: AbortSignal.timeout(REQUEST_MS),
  }).catch((error: Error) => {
    throw new Error(`${url} gave no answer: ${messageOf(error.cause ?? error)}`, { cause: error });
  });
  const answer: unknown = await response.json().catch(() => undefined);
  if (response.ok) return answer;
  const reason = complaintSchema.safeParse(answer).data?.message ?? response.statusText;
  const advice = response.status === 404 ? " Is the GitHub App installed on that repository?" : "";
  throw new Error(`${url} answered ${response.status}: ${reason}.${advice}`);
}

/** A GitHub App's installation tokens, each for one repository, and kept only in memory. */
export class GitHubApp {
  readonly #minted = new Map<string, Minted>();
  readonly #pending = new Map<string, Promise<Minted>>();

  constructor(
    private readonly host: Host,
    private readonly app: App,
    private readonly read: (secret: Secret) => Promise<string>,
  ) {}

  async tokenFor({ path }: Repository): Promise<string> {
    const key = path.toLowerCase();
    const kept = this.#minted.get(key);
    if (kept && kept.expires_at.getTime() - Date.now() > MARGIN_MS) return kept.token;
    const pending = this.#pending.get(key) ?? this.#mint(path).finally(() => this.#pending.delete(key));
    this.#pending.set(key, pending);
    const minted = await pending;
    this.#minted.set(key, minted);
    return minted.token;
  }

  forget({ path }: Repository): void {
    this.#minted.delete(path.toLowerCase());
  }

  async #mint(path: string): Promise<Minted> {
    const { id, key, api = apiOf(this.host), permissions } = this.app;
    const base = api.replace(/\/+$/, "");
    const jwt = signedJwt(id, await this.read(key));
    const installation = installationSchema.safeParse(await call(`${base}/repos/${path}/installation`, jwt));
    if (!installation.success) throw new Error(`${base} did not answer as GitHub's API does`);
    const wanted = { repositories: path.split("/").slice(-1), permissions };
    return tokenSchema.parse(
      await call(`${base}/app/installations/${installation.data.id}/access_tokens`, jwt, wanted),
    );
  }
}
