import { type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { Button } from "./button.js";
import { Hint } from "./hint.js";
import { explain } from "./toasts.js";

/** What stands in the place of content that there is none of. */
export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <Icon size={28} aria-hidden="true" />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** It fades in late, so that a quick answer shows no flash. */
export function Loading({ what }: { what: string }): VNode {
  return (
    <div class="empty loading" role="status">
      <span class="spinner" />
      <p>Loading {what}…</p>
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry?: () => void }): VNode {
  const { text, hint } = explain(error);
  return (
    <div class="empty failure" role="alert">
      <TriangleAlert size={28} aria-hidden="true" />
      <h2>{text}</h2>
      {hint && (
        <p>
          <Hint text={hint} />
        </p>
      )}
      {retry && <Button onClick={retry}>Try again</Button>}
    </div>
  );
}
