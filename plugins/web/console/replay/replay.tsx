import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
export function Replay(_: { session: SessionInfo }): VNode {
  return <div class="view" />;
}
