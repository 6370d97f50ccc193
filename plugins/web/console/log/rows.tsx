import type { LogEntry } from "agentd/client";
import { ArrowDown } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { isNarrow, isTouch } from "../state/device.js";
import { Button } from "../ui/button.js";
import { visible } from "../ui/format.js";
import { dayAndTime } from "../ui/time.js";
import { Entry, toneOf } from "./entry.js";
import type { LogWindow } from "./log-window.js";
import { excerptOf, marked } from "./matches.js";

const DRAWN_BEYOND = 12;
const LOADED_BEYOND = 100;

function Cells({ entry, terms }: { entry: LogEntry; terms: readonly string[] }): VNode {
  const lead = isNarrow.value ? 24 : 60;
  return useMemo(() => {
    const at = new Date(entry.at);
    return (
      <>
        <time dateTime={entry.at}>
          {dayAndTime(at)}
          {entry.at.slice(19, 23)}
        </time>
        <span class={`log-kind clipped ${toneOf(entry.kind)}`}>{visible(entry.kind)}</span>
        <span class="log-text clipped">{marked(excerptOf(entry.text, terms, lead), terms)}</span>
      </>
    );
  }, [entry.seq, terms, lead]);
}

interface RowsProps {
  readonly log: LogWindow;
  readonly terms: readonly string[];
  /** The row to open on. Without it, the list opens at its end, and follows. */
  readonly start?: number;
  onLocate?(entry: LogEntry): unknown;
}

/** The rows in view, and the entry that is open. Rows have one height, so a place in the list is a multiplication. */
export function Rows({ log, terms, start, onLocate }: RowsProps): VNode {
  const list = useRef<HTMLDivElement>(null);
  const id = useId();
  const [view, setView] = useState({ top: 0, height: 0 });
  const [isFollowing, setFollowing] = useState(start === undefined);
  const [selected, setSelected] = useState(start);
  const [isOpen, setOpen] = useState(start !== undefined);
  const rows = log.rows.value ?? 0;
  const rowHeight = isNarrow.value ? 46 : isTouch.value ? 36 : 26;
  const end = Math.max(0, rows * rowHeight - view.height);
  const top = isFollowing ? end : view.top;
  const from = Math.max(0, Math.floor(top / rowHeight) - DRAWN_BEYOND);
  const to = Math.min(rows, Math.ceil((top + view.height) / rowHeight) + DRAWN_BEYOND);

  // The open entry stays when its row has been scrolled far away, and let go.
  const opened = useRef<LogEntry>(undefined);
  if (selected !== undefined) opened.current = log.at(selected) ?? opened.current;
  const entry = isOpen ? opened.current : undefined;

  function measure(): void {
    if (list.current) setView({ top: list.current.scrollTop, height: list.current.clientHeight });
  }
  function scrollTo(place: number): void {
    list.current?.scrollTo({ top: place });
    measure();
  }
  function reveal(row: number): void {
    const { scrollTop = 0, clientHeight = 0 } = list.current ?? {};
    scrollTo(Math.min(row * rowHeight, Math.max(scrollTop, (row + 1) * rowHeight - clientHeight)));
  }
  function select(row: number): void {
    setSelected(row);
    setFollowing(false);
    reveal(row);
  }
  function close(): void {
    setOpen(false);
    list.current?.focus();
  }

  useLayoutEffect(() => {
    if (!list.current) return;
    const observer = new ResizeObserver(measure);
    observer.observe(list.current);
    if (start !== undefined) list.current.focus();
    scrollTo(start === undefined ? end : start * rowHeight - list.current.clientHeight / 3);
    return () => observer.disconnect();
  }, []);
  // Turning a phone changes the rows' height.
  const earlierHeight = useRef(rowHeight);
  useLayoutEffect(() => {
    if (rowHeight !== earlierHeight.current) scrollTo((top / earlierHeight.current) * rowHeight);
    earlierHeight.current = rowHeight;
  }, [rowHeight]);
  useLayoutEffect(() => {
    if (isFollowing) scrollTo(end);
  }, [isFollowing, end]);
  useLayoutEffect(() => {
    if (entry && selected !== undefined) reveal(selected);
  }, [entry === undefined]);
  useEffect(() => {
    void log.show(Math.max(0, from - LOADED_BEYOND), Math.min(rows, to + LOADED_BEYOND));
  }, [from, to]);

  function scrolled(): void {
    if (!list.current) return;
    const { scrollTop, scrollHeight, clientHeight } = list.current;
    const isAtEnd = scrollHeight - scrollTop - clientHeight < 4;
    if (scrollTop < view.top && !isAtEnd) setFollowing(false);
    if (scrollTop > view.top && isAtEnd) setFollowing(true);
    measure();
  }

  function pressed(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.max(1, Math.floor(view.height / rowHeight) - 1);
    const isInView = selected !== undefined && selected >= from && selected < to;
    const here = isInView ? selected : Math.min(rows, Math.floor((top + view.height) / rowHeight));
    const moves: Record<string, number> = {
      ArrowUp: here - 1,
      ArrowDown: here + 1,
      PageUp: here - page,
      PageDown: here + page,
      Home: 0,
      End: rows,
      Enter: here,
    };
    const row = moves[event.key];
    if (row === undefined) return;
    event.preventDefault();
    select(Math.max(0, Math.min(rows - 1, row)));
    if (event.key === "End") setFollowing(true);
    if (event.key === "Enter") setOpen(!isOpen);
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears Escape from the controls inside
    <div class="log-body" onKeyDown={({ key }) => key === "Escape" && close()}>
      <div class="view log-list">
        <div
          ref={list}
          class="log-rows"
          role="listbox"
          aria-label="Log entries"
          aria-activedescendant={
            selected !== undefined && selected >= from && selected < to ? id + selected : undefined
          }
          tabIndex={0}
          onScroll={scrolled}
          onKeyDown={pressed}
        >
          <div style={{ height: `${rows * rowHeight}px` }}>
            {Array.from({ length: Math.max(0, to - from) }, (_, index) => {
              const row = from + index;
              const shown = log.at(row);
              return (
                // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus, and takes the keys
                <div
                  key={row}
                  id={id + row}
                  class={shown ? "log-row" : "log-row pending"}
                  role="option"
                  aria-label={shown ? undefined : "Loading"}
                  aria-selected={row === selected}
                  aria-posinset={row + 1}
                  aria-setsize={rows}
                  style={{ top: `${row * rowHeight}px`, height: `${rowHeight}px` }}
                  onClick={() => {
                    select(row);
                    setOpen(true);
                  }}
                >
                  {shown && <Cells entry={shown} terms={terms} />}
                </div>
              );
            })}
          </div>
        </div>
        {!isFollowing && top < end - 4 && (
          <Button
            class="log-latest"
            icon={ArrowDown}
            onClick={() => {
              setFollowing(true);
              list.current?.focus();
            }}
          >
            Latest
          </Button>
        )}
      </div>
      {entry && (
        <Entry entry={entry} terms={terms} onLocate={onLocate && (() => onLocate(entry))} onClose={close} />
      )}
    </div>
  );
}
