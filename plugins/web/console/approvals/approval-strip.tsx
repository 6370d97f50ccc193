import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
import { approvals } from "../state/store.js";
import { ApprovalCard } from "./approval-card.js";

/** A session's oldest pending approval, under the views that do not show approvals themselves. */
export function ApprovalStrip({ session }: { session: SessionInfo }): VNode | null {
  const [first, ...more] = approvals.value.filter(({ session_id }) => session_id === session.id);
  if (!first) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section class="approval-strip" aria-label="Pending approval" tabIndex={0} data-approvals>
      {more.length > 0 && <a href="#/approvals">{more.length} more in this session</a>}
      <ApprovalCard key={first.id} approval={first} />
    </section>
  );
}
