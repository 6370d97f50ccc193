import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { figure } from "../ui/format.js";
import { SessionCard } from "./session-card.js";

const CARD = { height: 196, leastWidth: 330, gap: 12 };
const ROW = CARD.height + CARD.gap;
/** Rows that are drawn beyond those in view, so that Tab and a quick scroll find them there. */
const SPARE_ROWS = 2;

/** Which rows of a list lie in what scrolls it. Either may be beyond the list's ends. */
function sightOf(list: Element, scroller: Element): { columns: number; from: number; to: number } {
  const { top, width } = list.getBoundingClientRect();
  const frame = scroller.getBoundingClientRect();
  return {
    columns: Math.max(1, Math.floor((width + CARD.gap) / (CARD.leastWidth + CARD.gap))),
    from: Math.floor((frame.top - top) / ROW),
    to: Math.ceil((frame.bottom - top) / ROW),
  };
}

/** Sessions under a heading. All cards have one height, so only those near the view need to be in the page. */
export function CardGroup({ title, members }: { title: string; members: readonly SessionInfo[] }): VNode {
  const list = useRef<HTMLUListElement>(null);
  const heading = useId();
  const [{ columns, from, to }, setSight] = useState({ columns: 1, from: 0, to: 0 });
  function measure(): void {
    const scroller = list.current?.closest(".view-body");
    if (!list.current || !scroller) return;
    const next = sightOf(list.current, scroller);
    setSight((last) => (JSON.stringify(last) === JSON.stringify(next) ? last : next));
  }
  useLayoutEffect(measure);
  useLayoutEffect(() => {
    const scroller = list.current?.closest(".view-body");
    if (!scroller) return undefined;
    // A group above this one moves it by growing.
    const sizes = new ResizeObserver(() => requestAnimationFrame(measure));
    for (const watched of [scroller, ...scroller.children]) sizes.observe(watched);
    scroller.addEventListener("scroll", measure, { passive: true });
    return () => {
      sizes.disconnect();
      scroller.removeEventListener("scroll", measure);
    };
  }, []);

  const rows = Math.ceil(members.length / columns);
  const firstRow = Math.min(Math.max(0, from - SPARE_ROWS), rows);
  const first = firstRow * columns;
  const style = {
    gap: `${CARD.gap}px`,
    gridAutoRows: `${CARD.height}px`,
    gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`,
    height: `${rows * ROW}px`,
    paddingTop: `${firstRow * ROW}px`,
  };
  return (
    <section class="card-group" aria-labelledby={heading}>
      <h2>
        <span id={heading}>{title}</span> <span class="muted">{figure(members.length)}</span>
      </h2>
      <ul ref={list} style={style}>
        {members.slice(first, Math.max(0, to + SPARE_ROWS) * columns).map((session, index) => (
          <SessionCard
            key={session.id}
            session={session}
            place={[first + index + 1, members.length]}
            isInView={first + index >= from * columns && first + index < to * columns}
          />
        ))}
      </ul>
    </section>
  );
}
