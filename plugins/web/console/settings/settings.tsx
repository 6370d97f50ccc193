import type { VNode } from "preact";
export function Settings(_: { section: string | undefined }): VNode {
  return <div class="view" />;
}
