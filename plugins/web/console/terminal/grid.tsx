import type { VNode } from "preact";
export function Grid(): VNode {
  return <div class="view" />;
}
