import { signal } from "@preact/signals";
import { count } from "./format.js";

export const HOUR_S = 3600;
export const DAY_S = 86_400;

/** Read it to be drawn again as time passes. */
const now = signal(Date.now());
setInterval(() => {
  now.value = Date.now();
}, 10_000);

/** To the nearest unit, so that a link which was just made for an hour has an hour. */
export function spanOf(seconds: number): string {
  const minutes = Math.round(seconds / 60);
  const hours = Math.round(minutes / 60);
  if (seconds < 60) return count(Math.max(0, Math.floor(seconds)), "second");
  if (minutes < 60) return count(minutes, "minute");
  return hours < 24 ? count(hours, "hour") : count(Math.round(hours / 24), "day");
}

export function ago(time: string): string {
  const seconds = (now.value - Date.parse(time)) / 1000;
  return seconds < 60 ? "just now" : `${spanOf(seconds)} ago`;
}

export function isPast(time: string | null): boolean {
  return time !== null && Date.parse(time) <= now.value;
}

export function expiryOf(time: string | null): string {
  if (time === null) return "never expires";
  return isPast(time) ? "has expired" : `expires in ${spanOf((Date.parse(time) - Date.now()) / 1000)}`;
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
