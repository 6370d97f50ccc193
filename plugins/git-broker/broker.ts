import { isAgentdError, messageOf, type SessionObserver } from "agentd/plugin";
import { type TokenSource, tokenSourceOf } from "./credentials.js";
import type { Leases } from "./leases.js";
import type { Host } from "./options.js";
import type { Answer, Grant, Use } from "./protocol.js";
import { covers, nameOf, parseRepository, type Repository, repositoryAt } from "./repository.js";

const REVOKED = "this session's Git lease is revoked or unknown; a lease ends with its session";

/** The repository that a use is for. A gh command that is about none gets the first in the scope. */
function targetOf(use: Use, scope: readonly Repository[]): Repository | undefined {
  if (use.program === "git") return repositoryAt(use.host, use.path);
  const remotes = use.remotes.flatMap((name) => parseRepository(name) ?? []);
  const candidates = [...remotes, ...scope].filter(
    ({ host }) => !use.host || host === use.host.toLowerCase(),
  );
  const usual = candidates.find(({ host }) => scope.some((held) => held.host === host));
  return use.repository ? parseRepository(use.repository, use.host ?? usual?.host) : usual;
}

/** Redeems leases, and writes each use into the holder's log. */
export class Broker {
  readonly #hosts: ReadonlyMap<string, Host & { readonly tokens: TokenSource }>;

  constructor(
    hosts: readonly Host[],
    configDir: string,
    private readonly leases: Leases,
    private readonly sessions: SessionObserver,
  ) {
    this.#hosts = new Map(
      hosts.map((host) => [host.name, { ...host, tokens: tokenSourceOf(host, configDir) }]),
    );
  }

  async redeem(lease: string, use: Use): Promise<Answer> {
    const holder = this.leases.holderOf(lease);
    if (!holder) return { refusal: REVOKED };
    const { program } = use;
    const target = targetOf(use, holder.scope);
    const repository = target ? nameOf(target) : null;
    const record = (outcome: string, text: string): void =>
      this.sessions.log(holder.id, { kind: "git", text, data: { program, repository, outcome } });
    try {
      const grant = await this.#grant(use, target, holder.scope);
      // The source may have taken a while.
      if (!this.leases.isLive(holder.id)) return { refusal: REVOKED };
      if (grant) {
        record("granted", `${program} got a credential for ${repository}`);
        return grant;
      }
      const refusal = `the host rejected the credential for ${repository}`;
      record("rejected", refusal);
      return { refusal };
    } catch (error) {
      const refusal = [messageOf(error), isAgentdError(error) && error.hint].filter(Boolean).join(". ");
      record("refused", `${program} got no credential: ${refusal}`);
      return { refusal };
    }
  }

  /** Throws the reason for a refusal. Undefined if git only reports a rejection. */
  async #grant(
    use: Use,
    target: Repository | undefined,
    scope: readonly Repository[],
  ): Promise<Grant | undefined> {
    if (!target || !covers(scope, target)) {
      const held = scope.map(nameOf).join(", ") || "no repository";
      throw new Error(
        `${target ? nameOf(target) : "that"} is outside this session's lease, which covers ${held}`,
      );
    }
    const host = this.#hosts.get(target.host);
    if (!host) throw new Error(`the broker no longer has a credential for ${target.host}`);
    if (use.program === "git" && !host.origin.startsWith(`${use.protocol}://`))
      throw new Error(`the credential for ${host.name} goes only to ${host.origin}`);
    if (use.program === "git" && use.rejected) {
      host.tokens.forget?.(target);
      return undefined;
    }
    return { host: host.name, username: host.username, token: await host.tokens.tokenFor(target) };
  }
}
