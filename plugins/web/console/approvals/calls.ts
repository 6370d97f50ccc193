import type { Approval, SessionInfo } from "agentd/client";
import { hrefOf } from "../state/route.js";
import { titleOf, visible } from "../ui/format.js";
import type { Notice } from "./notifications.js";
import { questionOf } from "./wording.js";

const LONGEST_BODY = 200;

/** Something that a person may want to be told, for as long as it holds. */
export interface Call extends Notice {
  readonly kind: "approval" | "dialog" | "idle";
  readonly sessionId: string;
}

/** Whether its agent asks in its own interface. A wait for an approval is told by its reason. */
export function showsDialog({ activity, activity_reason }: SessionInfo): boolean {
  return activity === "needs_input" && !/^approval \w+: /.test(activity_reason ?? "");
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
  const { id, activity, activity_reason } = session;
  if (activity !== "idle" && !showsDialog(session)) return [];
  const kind = activity === "idle" ? "idle" : "dialog";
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
