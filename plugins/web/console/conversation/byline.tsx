import type { ComponentChildren, VNode } from "preact";
import { visible } from "../ui/format.js";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATED = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

/** Who, and when. */
export function Byline({
  who,
  at,
  children,
}: {
  who: string;
  at: string;
  children?: ComponentChildren;
}): VNode {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return (
    <div class="byline">
      <strong class="clipped">{visible(who)}</strong>
      <time dateTime={at} title={date.toString()}>
        {(isToday ? CLOCK : DATED).format(date)}
      </time>
      <span class="spacer" />
      {children}
    </div>
  );
}
