import { z } from "zod";
import { riskSchema } from "./risk.js";

export const reasonSchema = z.string().trim().max(2000).optional().describe("The agent is told this.");

export const approvalSchema = z.object({
  id: z.string(),
  session_id: z.string(),
  kind: z
    .enum(["command", "input", "session", "message", "permission"])
    .describe(
      "A command to run, input for a program, a session to start, a message to send, or a coding agent's own request.",
    ),
  command: z.string().describe("Exactly what would be run or typed."),
  cwd: z.string().nullable(),
  risk: riskSchema,
  why: z.string().describe("The rule that asks for a person."),
  state: z.enum(["pending", "approved", "denied", "expired", "withdrawn"]),
  reason: z.string().nullable().describe("What was said with the decision."),
  requested_by: z.string(),
  created_at: z.iso.datetime(),
  expires_in_ms: z
    .int()
    .nullable()
    .describe("Counts down only while the daemon runs, and the machine is awake."),
  decided_by: z.string().nullable(),
  decided_at: z.iso.datetime().nullable(),
});

export const decisionSchema = z.strictObject({ decision: z.enum(["approve", "deny"]), reason: reasonSchema });

/** A question to a person: may an agent do this, once? */
export type Approval = z.output<typeof approvalSchema>;

/** The body of `POST /v1/approvals/:id`. */
export type Decision = z.input<typeof decisionSchema>;
