import type { Approval } from "agentd/client";
import { ShieldQuestion } from "lucide-preact";
import type { VNode } from "preact";
import { hrefOf } from "../state/route.js";
import { may, sessions } from "../state/store.js";
import { Badge, RiskBadge } from "../ui/badges.js";
import { count, titleOf, visible } from "../ui/format.js";
import { ago } from "../ui/time.js";
import { Decision } from "./decision.js";
import { ExactText } from "./exact-text.js";
import { TimeLeft } from "./time-left.js";
import { questionOf, ruleOf, STATES } from "./wording.js";
import "./approvals.css";

/** Past either, the command's beginning may have scrolled out of view by the time that the buttons are in it. */
const LONG = { lines: 6, chars: 240 };

function Outcome({ approval: { state, decided_by, decided_at, reason } }: { approval: Approval }): VNode {
  const [word, tone] = STATES[state];
  const when = [decided_by && `by ${decided_by}`, decided_at && ago(decided_at)].filter(Boolean).join(", ");
  return (
    <p class="approval-outcome">
      <Badge tone={tone}>{word}</Badge> {visible(reason ? `${when}: ${reason}` : when)}
    </p>
  );
}

/** All that a person needs to decide. The buttons come last, so they are reached only past the whole command. */
export function ApprovalCard({
  approval,
  withSession,
}: {
  approval: Approval;
  withSession?: boolean;
}): VNode {
  const { state, command, cwd, risk, session_id } = approval;
  const session = withSession ? sessions.value.get(session_id) : undefined;
  const isPending = state === "pending";
  const lines = command.split("\n").length;
  return (
    <article
      class={`card approval ${isPending ? `pending ${risk.level}` : ""}`}
      aria-label={questionOf(approval)}
    >
      <div class="approval-head">
        <ShieldQuestion size={16} aria-hidden="true" />
        <strong>{questionOf(approval)}</strong>
        {isPending && <TimeLeft approval={approval} />}
      </div>
      <div class="approval-command">
        <ExactText text={command} />
      </div>
      <dl class="approval-facts">
        {session && (
          <>
            <dt>Session</dt>
            <dd>
              <a href={hrefOf("sessions", session.id)}>{titleOf(session)}</a> on {session.backend}
            </dd>
          </>
        )}
        {(lines > LONG.lines || command.length > LONG.chars) && (
          <>
            <dt>Length</dt>
            <dd>
              <strong>{`${count(lines, "line")}, ${count(command.length, "character")}`}</strong>
            </dd>
          </>
        )}
        <dt>Folder</dt>
        <dd>{cwd === null ? "Not known" : <ExactText text={cwd} />}</dd>
        <dt>Risk</dt>
        <dd>
          <RiskBadge level={risk.level} /> {visible(risk.reasons.join("; "))}
        </dd>
        <dt>Rule</dt>
        <dd>{visible(ruleOf(approval))}</dd>
      </dl>
      {!isPending && <Outcome approval={approval} />}
      {isPending &&
        (may("operator") ? <Decision approval={approval} /> : <small>It waits for an operator.</small>)}
    </article>
  );
}
