import type { SessionInfo } from "agentd/client";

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

export function labelsOf(live: readonly SessionInfo[]): string[] {
  const pairs = live.flatMap(({ labels }) => Object.entries(labels).map(([key, value]) => `${key}=${value}`));
  return [...new Set(pairs)].sort();
}
