import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Scrolling down to within this of the end counts as reaching it. */
const NEAR_PX = 24;

export interface Following {
  readonly scroller: RefObject<HTMLElement | null>;
  readonly isFollowing: boolean;
  toEnd(): void;
}

/**
 * Keeps a list at its end as it grows, until the person scrolls up or unfolds something.
 * From then on it keeps the row that they read in place, which Safari would not.
 */
export function useFollowing(): Following {
  const scroller = useRef<HTMLElement>(null);
  const [isFollowing, setFollowing] = useState(true);
  const toEnd = useRef((): void => undefined);

  useLayoutEffect(() => {
    const list = scroller.current;
    const content = list?.firstElementChild;
    if (!list || !content) return undefined;
    const over = new AbortController();
    let follows = true;
    let lastTop = 0;
    let anchor: { row: HTMLElement; offset: number } | undefined;

    const toGo = (): number => list.scrollHeight - list.clientHeight - list.scrollTop;
    const follow = (wanted: boolean): void => {
      follows = wanted;
      setFollowing(wanted);
    };
    const mark = (): void => {
      lastTop = list.scrollTop;
      const rows = follows ? [] : [...content.querySelectorAll<HTMLElement>("[data-row]")];
      const row = rows.find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > lastTop);
      anchor = row && { row, offset: row.offsetTop };
    };
    const keepAnchor = (): void => {
      const shift = anchor?.row.isConnected ? anchor.row.offsetTop - anchor.offset : 0;
      if (shift !== 0) list.scrollTop += shift;
    };
    const settle = (): void => {
      if (follows) list.scrollTop = list.scrollHeight;
      else keepAnchor();
      if (toGo() < 2) follow(true);
      mark();
    };
    const scrolled = (): void => {
      const moved = list.scrollTop - lastTop;
      if (moved < 0 && toGo() >= 2) follow(false);
      else if (moved > 0 && toGo() < NEAR_PX) follow(true);
      if (!follows) keepAnchor();
      mark();
    };
    const clicked = ({ target }: Event): void => {
      if (!(target instanceof Element && target.closest("[data-unfolds]"))) return;
      follow(false);
      mark();
    };

    list.addEventListener("scroll", scrolled, { signal: over.signal, passive: true });
    list.addEventListener("click", clicked, { signal: over.signal, capture: true });
    const sizes = new ResizeObserver(settle);
    sizes.observe(list);
    sizes.observe(content);
    toEnd.current = () => {
      follow(true);
      settle();
    };
    return () => {
      over.abort();
      sizes.disconnect();
    };
  }, []);

  return { scroller, isFollowing, toEnd: () => toEnd.current() };
}
