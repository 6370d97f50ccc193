import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** For `agentd init`: the application itself. */
export function detect(): { found: string } | undefined {
  const found = [homedir(), "/"].map((root) => join(root, "Applications/iTerm.app")).find(existsSync);
  return found ? { found } : undefined;
}
