import type { SessionInfo } from "agentd/client";
import { needy } from "./store.js";

/** Those that need a person, then the other live ones, then those that have ended. The newest first in each. */
export function byUrgency(all: Iterable<SessionInfo>): SessionInfo[] {
  const rankOf = ({ id, exit }: SessionInfo): number => (exit ? 2 : needy.value.has(id) ? 0 : 1);
  const timeOf = ({ ended_at, created_at }: SessionInfo): string => ended_at ?? created_at;
  return [...all].sort((a, b) => rankOf(a) - rankOf(b) || timeOf(b).localeCompare(timeOf(a)));
}
