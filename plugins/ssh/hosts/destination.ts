import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { configuredPath } from "agentd/plugin";
import type { Options } from "../options.js";
import { type Settings, SshConfig } from "./ssh-config.js";

const DEFAULT_KEYS = ["id_ed25519", "id_ecdsa", "id_rsa"];
const MOST_JUMPS = 8;
const JUMP = /^(?:ssh:\/\/)?(?:(.+)@)?(?:\[(.+)\]|([^:]+))(?::(\d+))?$/;

/** All that it takes to reach one host and log in. */
export interface Destination {
  readonly name: string;
  readonly hostname: string;
  readonly port: number;
  readonly user: string;
  /** What known_hosts calls it. */
  readonly knownAs: string;
  /** The name without its port, which ssh tries if `knownAs` has no key. */
  readonly alsoKnownAs: string | undefined;
  readonly knownHostsFiles: readonly string[];
  readonly revokedKeysFiles: readonly string[];
  /** The keys that were named for it, or else the usual ones. */
  readonly keys: { readonly files: readonly string[]; readonly areNamed: boolean; readonly areAll: boolean };
  readonly agent: string | undefined;
  readonly via: Destination | undefined;
}

function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no entry in the password file.
    return process.env.USER ?? "";
  }
}

const listOf = (value: string | number | undefined): string[] | undefined =>
  value === undefined ? undefined : [`${value}`];

/** Looks a host up in agentd's config, and then in the ssh config. */
export function destinationOf(name: string, options: Options): Destination {
  const config = new SshConfig(options.sshFolder);

  function resolve(name: string, first: Settings, depth: number): Destination {
    if (depth > MOST_JUMPS) throw new Error(`the jump hosts of "${name}" go round in a circle; correct them`);
    const own = options.hosts[name];
    const settings = config.settingsOf(name, localUser(), {
      hostname: listOf(own?.hostname),
      identityfile: listOf(own?.identityFile),
      port: first.port ?? listOf(own?.port),
      user: first.user ?? listOf(own?.user),
      proxyjump: first.proxyjump ?? listOf(own?.jump),
    });
    if (settings.proxycommand && settings.proxycommand[0] !== "none")
      throw new Error(`"${name}" has a ProxyCommand, which agentd does not run; use ProxyJump`);
    const jumps = settings.proxyjump?.[0] ?? "none";
    return { ...endpointOf(name, settings, options), via: lastOf(jumps, depth) };
  }

  /** In `a,b` the last hop is reached through those before it, and the first as its own settings say. */
  function lastOf(jumps: string, depth: number): Destination | undefined {
    if (jumps === "none") return undefined;
    const hops = jumps.split(",");
    const [, user, bracketed, plain, port] = JUMP.exec(hops.pop()?.trim() ?? "") ?? [];
    const hop = bracketed ?? plain;
    if (!hop) throw new Error(`"${jumps}" is not a list of jump hosts; write each as [user@]host[:port]`);
    const proxyjump = listOf(hops.join(",") || undefined);
    return resolve(hop, { user: listOf(user), port: listOf(port), proxyjump }, depth + 1);
  }

  return resolve(name, {}, 0);
}

function endpointOf(
  name: string,
  settings: Settings,
  { sshFolder: folder, identityAgent }: Options,
): Omit<Destination, "via"> {
  const hostname = (settings.hostname?.[0]?.replaceAll("%h", name) ?? name).toLowerCase();
  const user = settings.user?.[0] ?? localUser();
  const port = Number(settings.port?.[0] ?? 22);
  if (!Number.isInteger(port) || port < 1 || port > 65_535)
    throw new Error(`"${name}" has the port "${settings.port}"; give a number from 1 to 65535`);

  const tokens: Record<string, string> = {
    "%": "%",
    d: homedir(),
    h: hostname,
    n: name,
    p: `${port}`,
    r: user,
    u: localUser(),
  };
  const expand = (path: string): string =>
    path.replace(
      /%(.)|\$\{?(\w+)\}?/g,
      (whole, token, variable) => tokens[token] ?? process.env[variable] ?? whole,
    );
  const paths = (given: string[] | undefined, usual: string[]): string[] =>
    given?.filter((path) => path !== "none").map((path) => configuredPath(expand(path), homedir())) ?? usual;

  const agent = settings.identityagent?.[0] ?? "SSH_AUTH_SOCK";
  const usualAgent = identityAgent ?? process.env.SSH_AUTH_SOCK;
  return {
    name,
    hostname,
    port,
    user,
    knownAs: settings.hostkeyalias?.[0]?.toLowerCase() ?? (port === 22 ? hostname : `[${hostname}]:${port}`),
    alsoKnownAs: settings.hostkeyalias || port === 22 ? undefined : hostname,
    knownHostsFiles: [
      ...paths(settings.userknownhostsfile, [join(folder, "known_hosts")]),
      ...paths(settings.globalknownhostsfile, ["/etc/ssh/ssh_known_hosts"]),
    ],
    revokedKeysFiles: paths(settings.revokedhostkeys, []),
    keys: {
      files: paths(
        settings.identityfile,
        DEFAULT_KEYS.map((key) => join(folder, key)),
      ),
      areNamed: settings.identityfile !== undefined,
      areAll: /^(yes|true)$/i.test(settings.identitiesonly?.[0] ?? ""),
    },
    agent:
      usualAgent === false
        ? undefined
        : paths(listOf(agent === "SSH_AUTH_SOCK" ? usualAgent || undefined : agent), [])[0],
  };
}
