import type { LucideIcon } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

export interface Tab {
  readonly id: string;
  readonly label: string;
  readonly icon?: LucideIcon;
}

/** Arrow keys move among the tabs. Give the panel `role="tabpanel"` and the selected tab's label. */
export function Tabs({
  label,
  tabs,
  selected,
  onSelect,
}: {
  label: string;
  tabs: readonly Tab[];
  selected: string;
  onSelect(id: string): void;
}): VNode {
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    list.current
      ?.querySelector('[aria-selected="true"]')
      ?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [selected]);
  function move(event: KeyboardEvent, from: number): void {
    const to = { ArrowLeft: from - 1 + tabs.length, ArrowRight: from + 1, Home: 0, End: tabs.length - 1 }[
      event.key
    ];
    const next =
      to === undefined || !(event.target instanceof Element)
        ? undefined
        : event.target.parentElement?.children[to % tabs.length];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
    next.click();
  }
  return (
    <div ref={list} class="tabs" role="tablist" aria-label={label}>
      {tabs.map(({ id, label, icon: Icon }, index) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === selected}
          tabIndex={id === selected ? 0 : -1}
          onClick={() => onSelect(id)}
          onKeyDown={(event) => move(event, index)}
        >
          {Icon && <Icon size={15} aria-hidden="true" />}
          {label}
        </button>
      ))}
    </div>
  );
}
