import { chmodSync, mkdirSync, statSync } from "node:fs";
import { AgentdError, messageOf } from "../api/errors.js";

/** Makes the state folder, private to this user. */
export function prepareStateFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if ((statSync(folder).mode & 0o077) !== 0) chmodSync(folder, 0o700);
  } catch (cause) {
    throw unusable(folder, cause);
  }
}

export function unusable(folder: string, cause: unknown): AgentdError {
  return new AgentdError("cannot_start", `cannot use ${folder} as the state folder: ${messageOf(cause)}`, {
    hint: "Make room on its disk, or set AGENTD_HOME to a folder that you own and can write to.",
    cause,
  });
}
