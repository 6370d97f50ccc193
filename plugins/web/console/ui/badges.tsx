import type { RiskLevel, SessionInfo } from "agentd/client";
import type { ComponentChildren, VNode } from "preact";
import { needy } from "../state/store.js";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

const RISK_TONES: Readonly<Record<RiskLevel, Tone>> = {
  safe: "good",
  moderate: "neutral",
  high: "warn",
  dangerous: "bad",
};

export function Badge({
  tone = "neutral",
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children: ComponentChildren;
}): VNode {
  return (
    <span class={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

export function RiskBadge({ level }: { level: RiskLevel }): VNode {
  return (
    <Badge tone={RISK_TONES[level]} title="Risk">
      {level}
    </Badge>
  );
}

/** A session's state and its agent's activity, in a word or two. */
export function standingOf({ id, state, exit, activity }: SessionInfo): [words: string, tone: Tone] {
  if (exit) {
    const hasFailed = exit.code !== null && exit.code !== 0;
    return hasFailed ? [`Exited ${exit.code}`, "bad"] : ["Ended", "neutral"];
  }
  if (needy.value.has(id)) return ["Needs you", "warn"];
  if (state !== "running") return state === "starting" ? ["Starting", "accent"] : ["Disconnected", "bad"];
  if (activity === null) return ["Running", "good"];
  return activity === "working" ? ["Working", "accent"] : ["Idle", "good"];
}

export function StandingBadge({ session }: { session: SessionInfo }): VNode {
  const [words, tone] = standingOf(session);
  return (
    <Badge tone={tone} title={session.activity_reason ?? session.reason ?? undefined}>
      <span class={`dot ${tone}`} />
      {words}
    </Badge>
  );
}
