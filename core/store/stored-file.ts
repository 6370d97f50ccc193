import { AgentdError, errnoOf } from "../api/errors.js";

/** Gives undefined for a file or folder that is not there. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Throws for a file that a newer agentd wrote, which must not be taken for a damaged one and replaced. */
export function refuseNewer(what: string, format: unknown, newest: number): void {
  if (typeof format !== "number" || format <= newest) return;
  throw new AgentdError("internal", `${what} has format ${format}, and this agentd reads up to ${newest}`, {
    hint: "A newer agentd wrote it. Upgrade; nothing was changed.",
  });
}
