import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
export function ApprovalStrip(_: { session: SessionInfo }): VNode {
  return <div />;
}
