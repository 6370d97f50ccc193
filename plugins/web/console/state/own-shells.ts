import type { SessionInfo } from "agentd/client";
import { hrefOf } from "./route.js";

/** What marks the person's own shells, which the Tools page shows. */
export const TOOL_LABELS: Readonly<Record<string, string>> = { console: "tools" };

export function isTool({ labels, audience }: SessionInfo): boolean {
  return audience === "people" && labels.console === TOOL_LABELS.console;
}

/** Where a session is shown: a live shell of the person's own among the tools, and any other on its page. */
export function pageOf(session: SessionInfo): string {
  return hrefOf(isTool(session) && !session.exit ? "tools" : "sessions", session.id);
}
