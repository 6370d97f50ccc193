import type { SessionInfo } from "agentd/client";
import type { VNode } from "preact";
import { ApprovalStrip } from "../approvals/approval-strip.js";
import { hrefOf } from "../state/route.js";
import { ControlBanner } from "../terminal/control-banner.js";
import { TerminalPane } from "../terminal/terminal-pane.js";
import { StandingBadge } from "../ui/badges.js";
import { titleOf } from "../ui/format.js";

/** The session that a companion shell stands beside. */
export function Beside({ session }: { session: SessionInfo }): VNode {
  return (
    <section class="view tools-beside" aria-label={titleOf(session)}>
      <div class="toolbar">
        <a class="clipped" href={hrefOf("sessions", session.id)}>
          {titleOf(session)}
        </a>
        <StandingBadge session={session} />
      </div>
      <ControlBanner session={session} />
      <TerminalPane session={session} isAside />
      <ApprovalStrip session={session} />
    </section>
  );
}
