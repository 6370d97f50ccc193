import type { VNode } from "preact";
export function Inbox(_: { selected: string | undefined }): VNode {
  return <div class="view" />;
}
