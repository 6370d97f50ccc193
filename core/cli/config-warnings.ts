/** Says when the config that a person has in mind is not the one in force. It reads files, and runs none. */

import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { CONFIG_NAME, configsIn, findConfigFile, misnamedConfigIn } from "../../config/find.js";
import { userConfigFolder } from "../../config/folders.js";
import { isAgentdError } from "../api/errors.js";
import type { DaemonRecord, Invocation } from "../store/daemon-record.js";
import { digestOf, keptDigest } from "./config-digest.js";
import { shellWord } from "./output.js";

/** How to make the daemon, if one runs, use this file. */
export function wayToUse(file: string, daemon: DaemonRecord | undefined): string {
  return daemon?.invocation?.supervised
    ? "name it in the service's file"
    : `agentd restart --config ${shellWord(file)}`;
}

/** A copy of the file in use, or a link to it, changes nothing. */
async function isAlike(file: string, used: string | undefined): Promise<boolean> {
  if (used === undefined || file === used) return file === used;
  const digest = await digestOf(file);
  return digest !== undefined && digest === (await digestOf(used));
}

/** The folder in which `agentd serve` was run, if it looks for its config there. */
const ownFolderOf = ({ implicit, config, cwd }: Invocation): string | undefined =>
  implicit || config ? undefined : cwd;

/** The file that a daemon started in the same way would find now. Throws where it would not start. */
export function nextConfigOf({ invocation }: DaemonRecord): string | undefined {
  const env = { ...process.env, AGENTD_CONFIG: undefined };
  return invocation?.config ?? findConfigFile({ env, cwd: invocation && ownFolderOf(invocation) });
}

/** A config that lies about, and that no daemon reads: in the current folder, or under a wrong name. */
export async function strayConfigWarning(
  used: string | undefined,
  daemon: DaemonRecord | undefined,
  way: typeof wayToUse = wayToUse,
): Promise<string | undefined> {
  const folder = userConfigFolder(process.env);
  const searched = [folder, daemon?.invocation && ownFolderOf(daemon.invocation)];
  const [here] = searched.includes(resolve()) ? [] : configsIn(".");
  if (here && !(await isAlike(resolve(here), used)))
    return `./${here} is ignored, as only \`agentd serve\` reads the current folder's config. If you trust it: ${way(here, daemon)}`;
  const misnamed = used === undefined && misnamedConfigIn(folder);
  return misnamed
    ? `${misnamed} is ignored. A config is called ${CONFIG_NAME}, or ends in .js or .json`
    : undefined;
}

/** How the config has changed since the daemon read it. */
export async function staleConfigWarning(daemon: DaemonRecord): Promise<string | undefined> {
  const { config_file: used, invocation, pid } = daemon;
  if (!invocation) return undefined;
  const fix = "To apply that, and keep the sessions: agentd restart";
  let next: string | undefined;
  try {
    next = nextConfigOf(daemon);
  } catch (error) {
    if (!isAgentdError(error)) throw error;
    return `${error.message}. The daemon uses ${used ? basename(used) : "none"}; remove all but one before its next start`;
  }
  if (used !== undefined && !existsSync(used)) {
    return invocation.config
      ? `${used} is gone, and the daemon cannot restart without it. Put it back, or: ${wayToUse("FILE", daemon)}`
      : `${used} is gone${next ? `, and ${next} is new` : ""} since the daemon started. ${fix}`;
  }
  if (next !== undefined && next !== used) return `${next} is new since the daemon started. ${fix}`;
  const kept = keptDigest(pid);
  const hasChanged = used !== undefined && kept !== undefined && kept !== (await digestOf(used));
  return hasChanged ? `${used} has changed since the daemon started. ${fix}` : undefined;
}

async function ignoredConfigWarning(
  flag: string | undefined,
  daemon: DaemonRecord | undefined,
): Promise<string | undefined> {
  const named = flag || process.env.AGENTD_CONFIG;
  if (!named) return daemon?.invocation && strayConfigWarning(daemon.config_file, daemon);
  const ignored = `${named} (from ${flag ? "--config" : "AGENTD_CONFIG"}) is ignored`;
  if (!daemon?.invocation)
    return `${ignored}, as this daemon was started elsewhere, with a config of its own`;
  if (await isAlike(resolve(named), daemon.config_file)) return undefined;
  return `${ignored}, as the daemon already runs with ${daemon.config_file ?? "no config file"}. To use it: ${wayToUse(named, daemon)}`;
}

/** At most two lines. `daemon` is undefined for one that is not this state folder's, and `flag` is `--config`. */
export async function configWarnings(daemon: DaemonRecord | undefined, flag?: string): Promise<string[]> {
  const warnings = [await ignoredConfigWarning(flag, daemon), daemon && (await staleConfigWarning(daemon))];
  return warnings.filter((warning) => warning !== undefined);
}
