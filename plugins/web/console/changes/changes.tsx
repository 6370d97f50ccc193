import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
export function Changes(_: { session: SessionInfo }): VNode {
  return <div class="view" />;
}
export const hasChanges = (_: SessionInfo): boolean => false;
