import { signal } from "@preact/signals";
import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { status } from "../state/store.js";
import { lastTailOf, pollScreen } from "./screen-poll.js";

const isPageVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => {
  isPageVisible.value = !document.hidden;
});

/** The last lines of a session's screen. Screen readers pass it over, as it changes all the time. */
export function Preview({ session, isInView }: { session: SessionInfo; isInView: boolean }): VNode {
  const [tail, setTail] = useState(() => lastTailOf(session.id));
  const isWatched = isInView && isPageVisible.value && status.value === "online";
  useEffect(
    () => (isWatched ? pollScreen(session, setTail) : undefined),
    [isWatched, session.state, session.activity],
  );
  const instead = tail === null ? "Its backend gives no screen." : "Nothing on its screen.";
  return (
    <pre class={tail ? "session-preview" : "session-preview blank"} aria-hidden="true">
      {tail !== undefined && (tail || instead)}
    </pre>
  );
}
