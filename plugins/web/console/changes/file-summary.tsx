import type { VNode } from "preact";
import { figure, visible } from "../ui/format.js";
import type { ChangedFile } from "./diff.js";

/** A name may have line ends too. */
export const nameOf = (path: string): string => visible(path).replaceAll("\n", "\\n");

export function Status({ file: { status } }: { file: ChangedFile }): VNode {
  const words = status.replaceAll("_", " ");
  return (
    <span class="changes-status" data-status={status} role="img" aria-label={words} title={words}>
      {status.charAt(0).toUpperCase()}
    </span>
  );
}

export function Counts({ additions, deletions }: Pick<ChangedFile, "additions" | "deletions">): VNode {
  return (
    <span class="changes-counts">
      {additions === null && <span class="muted">binary</span>}
      {!!additions && <span class="added">+{figure(additions)}</span>}
      {!!deletions && <span class="removed">−{figure(deletions)}</span>}
    </span>
  );
}
