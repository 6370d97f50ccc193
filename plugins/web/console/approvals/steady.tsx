import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { approvals } from "../state/store.js";

/** Longer than it takes to see a change and stop a finger. */
const SETTLE_MS = 600;
const SAMPLE_MS = 100;

interface Place {
  readonly top: number;
  /** Differs when something other than the person's own scrolling may have moved it. */
  readonly layout: string;
}

function placeOf(element: Element): Place {
  const list = element.closest("[data-approvals]") ?? document.body;
  const pending = approvals.peek();
  return {
    top: Math.round(element.getBoundingClientRect().top),
    layout: [list.scrollHeight, list.clientHeight, pending.length, pending.at(-1)?.id].join(),
  };
}

/**
 * Buttons that take no tap for a moment after they have appeared or shifted, as that tap was meant for what was there before.
 * The scrolling list around them has `data-approvals`.
 */
export function Steady({ label, children }: { label: string; children: ComponentChildren }): VNode {
  const group = useRef<HTMLFieldSetElement>(null);
  const last = useRef<{ place?: Place; movedAt: number }>({ movedAt: 0 });
  const [isSteady, setSteady] = useState(false);

  function sample(): boolean {
    // Nobody has seen it yet, so its moment begins once they can.
    const place = group.current && !document.hidden ? placeOf(group.current) : undefined;
    const { place: earlier, movedAt } = last.current;
    const hasMoved = !place || !earlier || (place.top !== earlier.top && place.layout !== earlier.layout);
    last.current = { place, movedAt: hasMoved ? performance.now() : movedAt };
    const hasSettled = !hasMoved && performance.now() - movedAt >= SETTLE_MS;
    setSteady(hasSettled);
    return hasSettled;
  }

  useEffect(() => {
    sample();
    const timer = setInterval(sample, SAMPLE_MS);
    return () => clearInterval(timer);
  }, []);

  function screen(event: MouseEvent): void {
    // A key goes to the button that has the focus, wherever that has moved.
    if (event.detail === 0 || sample()) return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <fieldset ref={group} class="steady" aria-label={label} aria-disabled={!isSteady} onClickCapture={screen}>
      {children}
    </fieldset>
  );
}
