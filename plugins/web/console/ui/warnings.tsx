import { TriangleAlert } from "lucide-preact";
import type { VNode } from "preact";
import { visible } from "./format.js";
import { Hint } from "./hint.js";
import { explain } from "./toasts.js";

/** What is degraded in the daemon or in a session. */
export function Warnings({ of = [] }: { of: readonly string[] | undefined }): VNode {
  return (
    <>
      {of.map((warning) => (
        <div key={warning} class="notice warn">
          <TriangleAlert size={15} aria-hidden="true" />
          <Hint text={visible(explain(warning).text)} />
        </div>
      ))}
    </>
  );
}
