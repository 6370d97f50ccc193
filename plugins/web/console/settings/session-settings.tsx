import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
export function SessionSettings(_: { session: SessionInfo; onClose(): void }): VNode {
  return <div class="view" />;
}
