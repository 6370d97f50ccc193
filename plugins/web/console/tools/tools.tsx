import type { VNode } from "preact";
export function Tools(_: { selected: string | undefined }): VNode {
  return <div class="view" />;
}
