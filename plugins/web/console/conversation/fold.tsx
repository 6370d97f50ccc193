import { ChevronRight } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

/** One line, which opens on more. That is not drawn until then. */
export function Fold({ head, children }: { head: ComponentChildren; children: ComponentChildren }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <div>
      <button
        type="button"
        class="fold-head"
        aria-expanded={isOpen}
        data-unfolds
        onClick={() => setOpen(!isOpen)}
      >
        <ChevronRight class="fold-arrow" size={14} aria-hidden="true" />
        {head}
      </button>
      {isOpen && <div class="fold-body">{children}</div>}
    </div>
  );
}

/** The beginning of a text, for a fold's head. */
export function firstLine(text: string): string {
  return text
    .slice(0, 300)
    .trim()
    .replace(/\n[\s\S]*/, " …");
}
