import type { Actor } from "../access/principal.js";
import { messageOf } from "../api/errors.js";
import { outcomeOf } from "../commands/approvals.js";
import { excerptOf } from "../commands/excerpt.js";
import type { AgentAction, PermissionAnswer } from "../plugin/agent.js";
import { untilRunning } from "../sessions/actions.js";
import type { ConversationRecord } from "../store/conversation-store.js";
import type { Conversation } from "./conversation.js";
import { placeOf } from "./message-policy.js";
import { describeAction, judgeAction } from "./permission-policy.js";

type Request = ConversationRecord["permissions"][number];

/** One agent's open permission requests. Policy or a person answers each, once. */
export class Permissions {
  constructor(private readonly conversation: Conversation) {}

  /** Takes up those that an earlier daemon left open. */
  resume(): void {
    for (const request of this.#open) void this.#serve(request);
  }

  add(id: string, action: AgentAction): void {
    if (this.#open.some((open) => open.id === id)) return;
    const request = { id, action, approval_id: null };
    this.#open.push(request);
    void this.#serve(request);
  }

  /** The agent waits no longer for the one with this id, or for any. */
  drop(reason: string, id?: string): void {
    for (const request of this.#open.filter((open) => open.id === (id ?? open.id))) {
      this.#remove(request);
      if (request.approval_id) this.conversation.services.approvals.withdraw(request.approval_id, reason);
    }
  }

  get #open(): Request[] {
    return this.conversation.record.permissions;
  }

  #remove(request: Request): void {
    this.conversation.record.permissions = this.#open.filter((open) => open !== request);
  }

  async #serve(request: Request): Promise<void> {
    const { conversation } = this;
    try {
      const answer = await this.#decide(request).catch((error: unknown) => ({
        allow: false,
        reason: `agentd could not judge it: ${messageOf(error)}`,
      }));
      await untilRunning(conversation.session);
      if (!answer || !this.#open.includes(request) || conversation.isClosed) return;
      conversation.change(() => {
        request.approval_id = null;
        // A dialog's "no" ends the turn, and takes no reason. So the message's sender gets that.
        if (!answer.allow && conversation.session.record.mode === "terminal")
          conversation.interruption ??= `a permission was refused: ${answer.reason}`;
        conversation.show({
          kind: "approval",
          text: `${answer.allow ? "allowed" : "refused"}: ${answer.reason}`,
        });
      });
      await conversation.driver?.answer?.(request.id, answer);
      if (conversation.record.activity === "needs_input" && this.#open.includes(request))
        conversation.record.activity = "working";
    } catch (error) {
      if (conversation.isClosed || !conversation.session.isLive) return;
      conversation.report({
        type: "error",
        text: `a permission request could not be answered: ${messageOf(error)}`,
      });
    }
    conversation.change(() => this.#remove(request));
  }

  /** Undefined if the request was dropped first. */
  async #decide(request: Request): Promise<PermissionAnswer | undefined> {
    const { session, services } = this.conversation;
    if (request.approval_id === null) {
      const { record, control } = session;
      const place = placeOf(record);
      const { action, risk, why } = await judgeAction(
        request.action,
        services.policy,
        record.security_level,
        place,
      );
      if (!this.#open.includes(request) || this.conversation.isClosed) return undefined;
      const command = describeAction(request.action);
      // In the agent's own interface an answer is keys, which must not land among a person's.
      const holder = record.mode === "terminal" ? control.holder : session.record.taken_by;
      if (action === "deny" || (action === "run" && holder === null)) {
        const text = `policy ${action === "run" ? "allowed" : "denied"} (${risk.level}): ${excerptOf(command)}`;
        session.log({
          kind: "approval",
          text,
          data: { state: action === "run" ? "approved" : "denied", reason: why },
        });
        return { allow: action === "run", reason: why };
      }
      const by: Actor = { id: session.id, name: `session ${record.name ?? record.id}`, role: "agent" };
      const cwd = (request.action.kind === "shell" && request.action.cwd) || record.cwd;
      const question = { command, cwd, risk, why: action === "run" ? `${holder} has control.` : why };
      this.conversation.change(() => {
        const { id } = services.approvals.ask(session, by, { kind: "permission", ...question });
        request.approval_id = id;
        this.conversation.show({
          kind: "approval",
          text: `awaits approval ${id} (${risk.level}): ${command}`,
        });
      });
    }
    const approval = await services.approvals.outcome(request.approval_id ?? "");
    return {
      allow: approval?.state === "approved",
      reason: approval ? outcomeOf(approval) : "its approval is lost",
    };
  }
}
