import type { SessionInfo } from "agentd/client";
import { labelsOf } from "../ui/format.js";

/** Whether a session is among those that a grid's query asks for: `leader=ID`, and each `label=KEY[=VALUE]`. */
export function isAskedFor({ id, lineage, labels }: SessionInfo, query: URLSearchParams): boolean {
  const leader = query.get("leader");
  const own = Object.entries(labels).flatMap(([key, value]) => [key, `${key}=${value}`]);
  return (
    (leader === null || id === leader || lineage.includes(leader)) &&
    query.getAll("label").every((label) => own.includes(label))
  );
}

/** Those that started a live session. A session's token has the session's id. */
export function leadersOf(
  live: readonly SessionInfo[],
  all: ReadonlyMap<string, SessionInfo>,
): SessionInfo[] {
  return [...new Set(live.flatMap(({ lineage }) => lineage))].flatMap((id) => all.get(id) ?? []);
}

export function labelsAmong(live: readonly SessionInfo[]): string[] {
  const pairs = live.flatMap(labelsOf);
  return [...new Set(pairs)].sort();
}
