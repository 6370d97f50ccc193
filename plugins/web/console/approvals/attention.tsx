import { computed } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { route } from "../state/route.js";
import { approvals, sessions } from "../state/store.js";
import { titleOf } from "../ui/format.js";
import { type Call, callsOf } from "./calls.js";
import { shownSession } from "./gaze.js";
import { notifyOf } from "./notifier.js";

const MOST_ANNOUNCED = 3;
const PAGES = new Map([
  ["approvals", "Approvals"],
  ["grid", "Grid"],
  ["tools", "Tools"],
  ["settings", "Settings"],
]);

const calls = computed(() => callsOf(sessions.value, approvals.value));

const title = computed((): string => {
  const waiting = calls.value.filter(({ kind }) => kind !== "idle").length;
  const page = shownSession.value ? titleOf(shownSession.value) : PAGES.get(route.value.path[0] ?? "");
  return `${waiting > 0 ? `(${waiting}) ` : ""}${page ? `${page} · ` : ""}agentd`;
});

/** Tells a person who is looking elsewhere that they are needed: by the title, a notification and a screen reader. */
export function Attention(): VNode {
  const [announced, setAnnounced] = useState<readonly Call[]>([]);
  useLayoutEffect(() => {
    // Not drawn by this component, as a hidden tab puts drawing off.
    const stopTitling = title.subscribe((text) => {
      document.title = text;
    });
    const stopNotifying = notifyOf(calls, (call) => {
      if (call.kind !== "idle") setAnnounced((earlier) => [...earlier, call].slice(-MOST_ANNOUNCED));
    });
    return () => {
      stopTitling();
      stopNotifying();
      document.title = "agentd";
    };
  }, []);
  return (
    <div class="for-readers" aria-live="polite">
      {announced
        .filter((call) => calls.value.some(({ tag }) => tag === call.tag))
        .map((call) => (
          <p key={call}>
            {call.title}. {call.body}
          </p>
        ))}
    </div>
  );
}
