import { homedir } from "node:os";
import { join } from "node:path";
import { SshConfig } from "./hosts/ssh-config.js";

const MOST_NAMED = 5;

/** For `agentd init`: the hosts that the user's ssh config names. */
export function detect(): { found: string } | undefined {
  const names = [...new Set(new SshConfig(join(homedir(), ".ssh")).names)];
  if (names.length === 0) return undefined;
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return { found: `${names.slice(0, MOST_NAMED).join(", ")}${more}` };
}
