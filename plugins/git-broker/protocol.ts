/**
 * What a shim and the broker say on the socket. The shim sends one line of JSON. The broker answers at once with a
 * line end, to show that it is alive, then with JSON, and closes.
 */

export const LEASE_VARIABLE = "AGENTD_GIT_LEASE";

/** gh's own variables for a token. */
export const GH_TOKENS: readonly string[] = [
  "GH_TOKEN",
  "GITHUB_TOKEN",
  "GH_ENTERPRISE_TOKEN",
  "GITHUB_ENTERPRISE_TOKEN",
];

/** What git wants a credential for, or has had one `rejected` for. */
export interface GitUse {
  readonly program: "git";
  readonly protocol: string;
  readonly host: string;
  readonly path: string;
  readonly rejected: boolean;
}

/** What gh is about to work on: the `repository` that its command names, or else one of the folder's `remotes`. */
export interface GhUse {
  readonly program: "gh";
  readonly host?: string | undefined;
  readonly repository?: string | undefined;
  readonly remotes: readonly string[];
}

export type Use = GitUse | GhUse;

export interface Grant {
  readonly host: string;
  readonly username: string;
  readonly token: string;
}

export type Answer = Grant | { readonly refusal: string };
