import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
export function Log(_: { session: SessionInfo }): VNode {
  return <div class="view" />;
}
