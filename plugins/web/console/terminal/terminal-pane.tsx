import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
export function TerminalPane(_: { session: SessionInfo }): VNode {
  return <div class="view" />;
}
