import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
export function ControlBanner(_: { session: SessionInfo }): VNode {
  return <div />;
}
