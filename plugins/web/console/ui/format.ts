import { signal } from "@preact/signals";
import type { SessionInfo } from "agentd/client";

// biome-ignore format: a table
const UNITS = [["d", 86_400], ["h", 3600], ["m", 60]] as const;

/** Read it to be drawn again as time passes. */
export const now = signal(Date.now());
setInterval(() => {
  now.value = Date.now();
}, 10_000);

/** A length of time in its largest whole unit, such as `3m`. */
export function roughly(ms: number): string {
  const seconds = Math.max(0, ms / 1000);
  const [unit, size] = UNITS.find(([, least]) => seconds >= least) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

export function ago(time: string): string {
  const ms = now.value - Date.parse(time);
  return ms < 60_000 ? "just now" : `${roughly(ms)} ago`;
}

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

/** To the second, and on a 24-hour clock, so that a moment reads the same in every view. */
export function clockTime(at: Date): string {
  return CLOCK.format(at);
}

export function dayAndTime(at: Date): string {
  return `${DAY.format(at)} ${clockTime(at)}`;
}

export function dollars(cost: number): string {
  return cost > 0 && cost < 0.005 ? "<$0.01" : `$${cost.toFixed(2)}`;
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Foreign text in which nothing can hide or reorder itself. Line ends and tabs stay. */
export function visible(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}|[\u200b\u2028\u2029\ufeff]/gu,
    (char) => `\\u{${char.charCodeAt(0).toString(16)}}`,
  );
}

/** What the console calls a session. */
export function titleOf({ name, agent, command, id }: SessionInfo): string {
  return visible(name ?? `${agent ?? command[0]?.split("/").at(-1) ?? "session"} ${id.slice(0, 4)}`);
}
