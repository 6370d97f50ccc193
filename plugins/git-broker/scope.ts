import { AgentdError, z } from "agentd/plugin";
import type { Host, Options, Settings } from "./options.js";
import { remotesOf } from "./remotes.js";
import { covers, nameOf, parseRepository, type Repository } from "./repository.js";

export const scopeSchema = z.array(z.object({ host: z.string(), path: z.string() }));

/** To name repositories is to ask for a lease. */
export function modeOf({ mode, repositories }: Settings, options: Options): Options["mode"] {
  return mode ?? (repositories ? "managed" : options.mode);
}

/** The repositories that a request names. Throws for one that the broker could never serve. */
export function namedScope(names: readonly string[], hosts: readonly Host[]): Repository[] {
  return names.map((name, index) => {
    const repository = parseRepository(name, hosts[0]?.name);
    if (!repository)
      throw new AgentdError("invalid_request", `entry ${index + 1} of repositories is not a repository`, {
        hint: "Write OWNER/NAME, HOST/OWNER/NAME or its URL.",
      });
    if (!hosts.some((host) => host.name === repository.host))
      throw new AgentdError("prepare_failed", `the Git broker has no credential for ${repository.host}`, {
        hint: `It has one for: ${hosts.map((host) => host.name).join(", ")}.`,
      });
    return repository;
  });
}

/** A folder's remotes, as far as they are on these hosts. */
export async function folderScope(
  cwd: string,
  env: NodeJS.ProcessEnv,
  hosts: readonly Host[],
): Promise<Repository[]> {
  const scope: Repository[] = [];
  for (const remote of await remotesOf(cwd, env))
    if (hosts.some(({ name }) => name === remote.host) && !covers(scope, remote)) scope.push(remote);
  return scope;
}

/** Why `asked` could reach more than `held`; undefined if it cannot. */
export function widening(asked: Settings, held: Settings, options: Options): string | undefined {
  const [wanted, had] = [modeOf(asked, options), modeOf(held, options)];
  if (wanted === "inherit") return had === "inherit" ? undefined : "uses your own Git credentials";
  if (!asked.repositories) return "gets Git access to the remotes of a folder that the agent chose";
  // A scope that came from a folder is not in the settings, so nothing can be shown to lie within it.
  const scope = had === "managed" ? namedScope(held.repositories ?? [], options.hosts) : [];
  const more = namedScope(asked.repositories, options.hosts).filter((one) => !covers(scope, one));
  return more.length > 0 ? `gets Git access to ${more.map(nameOf).join(", ")}` : undefined;
}
