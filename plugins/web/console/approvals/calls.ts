import type { Approval, SessionInfo } from "agentd/client";
import { hrefOf } from "../state/route.js";
import { titleOf, visible } from "../ui/format.js";
import type { Notice } from "./notifications.js";
import { questionOf } from "./wording.js";

const LONGEST_BODY = 200;

/** Something that a person may want to be told, for as long as it holds. */
export interface Call extends Notice {
  readonly kind: "approval" | "input" | "idle";
  readonly sessionId: string;
}

const brief = (text: string): string =>
  visible(text.length > LONGEST_BODY ? `${text.slice(0, LONGEST_BODY)}…` : text);

function callOfApproval(approval: Approval, session: SessionInfo | undefined): Call {
  const { id, session_id, command, risk } = approval;
  return {
    kind: "approval",
    tag: `approval ${id}`,
    sessionId: session_id,
    title: `${session ? titleOf(session) : "A session"} needs approval`,
    body: `${questionOf(approval)} (${risk.level}): ${brief(command)}`,
    href: hrefOf("approvals", id),
  };
}

function callsOfSession(session: SessionInfo): Call[] {
  const { id, activity, activity_reason, needs } = session;
  // An approval is a call of its own.
  if (activity !== "idle" && (needs === undefined || needs === "approval")) return [];
  const kind = activity === "idle" ? "idle" : "input";
  const title = `${titleOf(session)} ${kind === "idle" ? "is idle" : "needs input"}`;
  const body = brief(activity_reason ?? "");
  return [{ kind, tag: `${kind} ${id}`, sessionId: id, title, body, href: hrefOf("sessions", id) }];
}

export function callsOf(sessions: ReadonlyMap<string, SessionInfo>, approvals: readonly Approval[]): Call[] {
  return [
    ...approvals.map((approval) => callOfApproval(approval, sessions.get(approval.session_id))),
    ...[...sessions.values()].flatMap(callsOfSession),
  ];
}
