import { effect } from "@preact/signals";
import type { Approval } from "agentd/client";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { approvals, status } from "../state/store.js";
import { spanOf } from "../ui/time.js";

const URGENT_MS = 60_000;

/** `expires_in_ms` counts from when the daemon said it. The two machines' clocks need not agree. */
const deadlines = new WeakMap<Approval, number>();

function deadlineOf(approval: Approval): number {
  const deadline = deadlines.get(approval) ?? Date.now() + (approval.expires_in_ms ?? 0);
  deadlines.set(approval, deadline);
  return deadline;
}

effect(() => {
  for (const approval of approvals.value) deadlineOf(approval);
});

export function TimeLeft({ approval }: { approval: Approval }): VNode | null {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  // The countdown stops while the daemon is down.
  if (status.value !== "online") return null;
  const left = deadlineOf(approval) - Date.now();
  return (
    <small class={left < URGENT_MS ? "time-left urgent" : "time-left"} title="Then it is denied">
      {spanOf(left / 1000)} left
    </small>
  );
}
