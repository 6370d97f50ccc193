import { inject, injectable } from "tsyringe";
import { z } from "zod";
import { Conversations } from "../../agents/conversations.js";
import { approvalSchema, decisionSchema } from "../../api/approval.js";
import { securityLevelSchema } from "../../api/risk.js";
import { controlSchema, sessionSchema } from "../../api/session.js";
import { Approvals } from "../../commands/approvals.js";
import { Commands } from "../../commands/commands.js";
import { changeControl, changeSecurityLevel, stopCommands } from "../../commands/takeover.js";
import { Sessions } from "../../sessions/sessions.js";
import { type Route, route, waitQuery } from "../route.js";

/** People's say over agents: takeover, security levels and approvals. */
@injectable()
export class ControlRoutes {
  readonly routes: Route[];

  constructor(
    @inject(Sessions) sessions: Sessions,
    @inject(Commands) commands: Commands,
    @inject(Conversations) conversations: Conversations,
    @inject(Approvals) approvals: Approvals,
  ) {
    this.routes = [
      route({
        method: "POST",
        path: "/v1/sessions/:id/control",
        summary: "Take a session over, or hand it back",
        role: "operator",
        body: controlSchema,
        gives: sessionSchema,
        async handle({ id, caller, body }) {
          const session = sessions.get(id, caller);
          await changeControl(session, body, caller, (why) =>
            session.record.agent === null
              ? stopCommands(commands.queueOf(session), session, caller, why)
              : conversations.of(session).stopAgentsWork(why),
          );
          return session.info();
        },
      }),
      route({
        method: "POST",
        path: "/v1/sessions/:id/security-level",
        summary: "Set the security level; an agent can only make it stricter",
        role: "agent",
        body: z.strictObject({ level: securityLevelSchema }),
        gives: sessionSchema,
        handle({ id, caller, body }) {
          const session = sessions.get(id, caller);
          changeSecurityLevel(session, body.level, caller);
          return session.info();
        },
      }),
      route({
        method: "GET",
        path: "/v1/approvals",
        summary: "List the pending approvals, oldest first",
        role: "viewer",
        gives: z.object({ approvals: z.array(approvalSchema) }),
        handle: ({ caller }) => ({ approvals: approvals.list(caller) }),
      }),
      route({
        method: "GET",
        path: "/v1/approvals/:id",
        summary: "Show an approval, or wait for its decision",
        role: "viewer",
        query: waitQuery,
        gives: approvalSchema,
        handle: ({ id, caller, query }) => approvals.wait(id, caller, query.wait_ms),
      }),
      route({
        method: "POST",
        path: "/v1/approvals/:id",
        summary: "Approve or deny",
        role: "operator",
        body: decisionSchema,
        gives: approvalSchema,
        handle: ({ id, caller, body }) => approvals.decide(id, body, caller),
      }),
    ];
  }
}
