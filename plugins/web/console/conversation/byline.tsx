import type { ComponentChildren, VNode } from "preact";
import { visible } from "../ui/format.js";
import { clockTime, dayAndTime } from "../ui/time.js";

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
        {isToday ? clockTime(date) : dayAndTime(date)}
      </time>
      <span class="spacer" />
      {children}
    </div>
  );
}
