import { readSecret, type Secret } from "agentd/plugin";
import { GitHubApp } from "./github-app.js";
import type { Host } from "./options.js";
import type { Repository } from "./repository.js";
import { unmanaged } from "./variables/unmanaged.js";

/** Gives one host's tokens. */
export interface TokenSource {
  tokenFor(repository: Repository): Promise<string>;
  /** The host has rejected the last one. */
  forget?(repository: Repository): void;
}

export function tokenSourceOf(host: Host, configDir: string): TokenSource {
  // The daemon may itself run in a managed session, where `gh auth token` would reach a shim.
  const read = (secret: Secret): Promise<string> => readSecret(secret, configDir, unmanaged(process.env));
  const { source } = host;
  if ("app" in source) return new GitHubApp(host, source.app, read);
  return {
    async tokenFor() {
      const token = (await read(source.token)).trim();
      if (/^[!-~]+$/.test(token)) return token;
      throw new Error(`the source for ${host.name} must give the token alone, on one line`);
    },
  };
}

/** The names of the daemon's variables that hold a token or an App's key. */
export function sourceVariables(hosts: readonly Host[]): string[] {
  return hosts
    .map(({ source }) => ("app" in source ? source.app.key : source.token))
    .flatMap((secret) => ("variable" in secret ? [secret.variable] : []));
}
