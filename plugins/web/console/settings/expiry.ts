import { count, now } from "../ui/format.js";

export const HOUR_S = 3600;
export const DAY_S = 86_400;

/** To the nearest unit, so that a link which was just made for an hour has an hour. */
export function spanOf(seconds: number): string {
  const minutes = Math.max(1, Math.round(seconds / 60));
  const hours = Math.round(minutes / 60);
  if (minutes < 60) return count(minutes, "minute");
  return hours < 24 ? count(hours, "hour") : count(Math.round(hours / 24), "day");
}

export function isPast(time: string | null): boolean {
  return time !== null && Date.parse(time) <= now.value;
}

export function expiryOf(time: string | null): string {
  if (time === null) return "never expires";
  return isPast(time) ? "has expired" : `expires in ${spanOf((Date.parse(time) - Date.now()) / 1000)}`;
}
