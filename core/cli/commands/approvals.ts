import type { Decision } from "../../client/index.js";
import { linesOf, requestOf } from "../approval-text.js";
import { connect } from "../connect.js";
import { note, paint, print, printable, printJson, RISK_STYLES, referTo, roughly } from "../output.js";

export async function approvals({ json }: { json?: boolean }): Promise<void> {
  const client = connect();
  const pending = await client.approvals.list();
  if (json) return printJson({ approvals: pending });
  if (pending.length === 0) return note("nothing awaits approval");
  const names = new Map((await client.sessions.list()).map((session) => [session.id, referTo(session)]));
  for (const approval of pending) {
    const { id, session_id, risk, why, expires_in_ms } = approval;
    const where = `session ${names.get(session_id) ?? session_id}, expires in ${roughly(expires_in_ms ?? 0)}`;
    print(`${paint("bold", id)}  ${paint(RISK_STYLES[risk.level], risk.level)}  ${paint("dim", where)}`);
    print(`${requestOf(approval)}:`);
    for (const line of linesOf(approval)) print(`    ${line}`);
    for (const reason of [why, ...risk.reasons.filter((reason) => !why.includes(reason))])
      print(paint("dim", printable(reason)));
    print("");
  }
  note('answer with `agentd approve ID`, or `agentd deny ID --reason "…"`');
}

async function decide(id: string, decision: Decision): Promise<void> {
  const client = connect();
  const approval = await client.approvals.decide(id, decision);
  const [line, more] = linesOf(approval);
  note(`${approval.state}: ${line}${more === undefined ? "" : " …"}`);
  const session = await client.sessions.get(approval.session_id);
  if (approval.state === "approved" && approval.kind === "command" && session.control === "user")
    note(`${session.controlled_by} has control, so it runs after: agentd handback ${referTo(session)}`);
}

export function approve(id: string, { reason }: { reason?: string }): Promise<void> {
  return decide(id, { decision: "approve", reason });
}

export function deny(id: string, { reason }: { reason?: string }): Promise<void> {
  return decide(id, { decision: "deny", reason });
}
