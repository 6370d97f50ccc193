import type { Logger } from "../plugin/plugin.js";
import { stop } from "./actions.js";
import type { Session } from "./session.js";

/** Timers stand still while the machine sleeps, and the limits do not. */
const LONGEST_TIMER_MS = 30_000;

/** The earliest limit that a session will reach if nothing happens. */
function nextLimit({ record, lastActiveAt }: Session): { at: number; reason: string } | undefined {
  const { max_lifetime_s: lifetime, idle_timeout_s: idle, created_at, state } = record;
  // Nobody knows whether a session that is not running is idle.
  const idleSince = state === "running" ? lastActiveAt : Date.now();
  const limits = [
    lifetime && {
      at: Date.parse(created_at) + lifetime * 1000,
      reason: `it reached its lifetime of ${lifetime} s`,
    },
    idle && { at: idleSince + idle * 1000, reason: `it was idle for ${idle} s` },
  ];
  return limits.flatMap((limit) => limit || []).sort((a, b) => a.at - b.at)[0];
}

/** Ends a session at its `max_lifetime_s` or `idle_timeout_s`, if it has either. */
export function enforceTimeLimits(session: Session, log: Logger): void {
  const checkIn = (ms: number): void => void setTimeout(check, Math.min(ms, LONGEST_TIMER_MS)).unref();
  function check(): void {
    const limit = nextLimit(session);
    if (!limit || !session.isLive || session.isClosed) return;
    if (limit.at > Date.now()) {
      checkIn(limit.at - Date.now());
      return;
    }
    stop(session, limit.reason).catch((err: unknown) => {
      log.warn({ err, session: session.id }, "a session past its limit could not be stopped");
      checkIn(LONGEST_TIMER_MS);
    });
  }
  if (session.isLive && nextLimit(session)) checkIn(0);
}
