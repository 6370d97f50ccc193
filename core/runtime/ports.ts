import { DEFAULT_PORT } from "../../config/schema.js";

/** What bears on the choice of a port. */
export interface PortChoice {
  /** From a flag, a variable or the config. 0 is any. */
  readonly configured: number | undefined;
  /** The last daemon's, or 0. */
  readonly last: number;
  /** A client started this daemon, so any port is better than failing. */
  readonly isImplicit: boolean;
  /** Their AGENTD_URL has the last port. */
  readonly hasLiveSessions: boolean;
}

/** The ports to try, in order. */
export function portsFor({ configured, last, isImplicit, hasLiveSessions }: PortChoice): number[] {
  if (configured === 0) return [last, 0];
  if (configured !== undefined || !isImplicit) return [configured ?? DEFAULT_PORT];
  return last && hasLiveSessions ? [last, DEFAULT_PORT, 0] : [DEFAULT_PORT, last, 0];
}
