import {
  type AgentEvent,
  type AgentMessage,
  type Driver,
  type DriverContext,
  type Json,
  type PermissionAnswer,
  z,
} from "agentd/plugin";
import {
  INVALID_PARAMS,
  METHOD_NOT_FOUND,
  type RpcError,
  type RpcId,
  RpcPeer,
  rpcIdSchema,
  rpcStateSchema,
} from "../json-rpc.js";
import type { Dialect } from "./dialect.js";
import { Narration, narrationSchema } from "./narration.js";
import { explain, outcomeOf } from "./outcome.js";
import { Permissions, permissionsSchema } from "./permissions.js";
import {
  initializedSchema,
  notificationSchema,
  PROTOCOL_VERSION,
  permissionRequestSchema,
} from "./protocol.js";

/** After this, a person should look. It is long, as a first run may download the agent. */
const HANDSHAKE_MS = 60_000;

const PROMPT = "session/prompt";

const savedSchema = z.object({
  version: z.literal(1),
  /** In `opening` and `opened`, before any prompt, what a resumed agent tells is its history. */
  phase: z.enum(["opening", "opened", "talking", "cancelling"]),
  sessionId: z.string().nullable(),
  rpc: rpcStateSchema,
  narration: narrationSchema,
  permissions: permissionsSchema,
});
type Saved = z.output<typeof savedSchema>;

/** The client's side of one ACP session. It offers the agent no files and no terminals: the agent has its own. */
export class AcpDriver implements Driver {
  private phase: Saved["phase"];
  private sessionId: string | null;
  private readonly rpc: RpcPeer;
  private readonly narration: Narration;
  private readonly permissions: Permissions;
  private readonly patience: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: DriverContext,
    private readonly dialect: Dialect,
  ) {
    const saved = context.saved === undefined ? undefined : savedSchema.parse(context.saved);
    this.phase = saved?.phase ?? "opening";
    this.sessionId = saved?.sessionId ?? context.resumes ?? null;
    this.rpc = new RpcPeer(context, saved?.rpc);
    this.narration = new Narration(saved?.narration);
    this.permissions = new Permissions(this.rpc, saved?.permissions);
    if (this.phase === "opening") {
      const reason = "it has not answered ACP's handshake; it may want a login, or not speak ACP";
      this.patience = setTimeout(
        () => context.report({ type: "activity", activity: "needs_input", reason }),
        HANDSHAKE_MS,
      );
    }
    if (!saved)
      this.rpc.request("initialize", {
        protocolVersion: PROTOCOL_VERSION,
        clientCapabilities: { session: { notices: {} } },
      });
  }

  send({ id, text }: AgentMessage): void {
    this.phase = "talking";
    this.rpc.request(PROMPT, { sessionId: this.sessionId, prompt: [{ type: "text", text }] });
    this.context.report({ type: "turn_start", message: id });
  }

  read(line: Json): boolean {
    const events = this.eventsOf(line);
    if (events) this.context.report(...events);
    return events !== undefined;
  }

  answer(id: string, { allow }: PermissionAnswer): void {
    this.context.report(...this.permissions.answer(id, allow));
  }

  interrupt(): void {
    if (!this.rpc.awaits(PROMPT)) return;
    this.phase = "cancelling";
    this.rpc.notify("session/cancel", { sessionId: this.sessionId });
    this.context.report(...this.permissions.cancelAll());
  }

  save(): Saved {
    return {
      version: 1,
      phase: this.phase,
      sessionId: this.sessionId,
      rpc: this.rpc.save(),
      narration: this.narration.save(),
      permissions: this.permissions.save(),
    };
  }

  close(hasEnded: boolean): void {
    clearTimeout(this.patience);
    if (hasEnded) this.context.report(...this.narration.flush());
  }

  /** Undefined for a line that is to be logged as it came. */
  private eventsOf(line: Json): AgentEvent[] | undefined {
    const message = this.rpc.read(line);
    switch (message?.kind) {
      case "notification":
        return this.notified(message.method, message.params);
      case "request":
        return this.asked(message.id, message.method, message.params);
      case "result":
        if (message.method === PROMPT) return this.endTurn(outcomeOf(message.result, this.dialect));
        return message.method === "initialize" ? this.open(message.result) : this.opened(message.result);
      case "error":
        return this.refused(message.method, message.error);
      default:
        return undefined;
    }
  }

  private open(result: Json): AgentEvent[] {
    const agent = initializedSchema.safeParse(result).data;
    if (agent?.protocolVersion !== PROTOCOL_VERSION)
      return this.fail(`The agent does not speak version ${PROTOCOL_VERSION} of ACP.`);
    const { sessionId } = this;
    const place = { cwd: this.context.cwd ?? ".", mcpServers: [] };
    const can = agent.agentCapabilities;
    if (sessionId === null) this.rpc.request("session/new", place);
    else if (can?.sessionCapabilities?.resume) this.rpc.request("session/resume", { ...place, sessionId });
    else if (can?.loadSession) this.rpc.request("session/load", { ...place, sessionId });
    else return this.fail("The agent cannot continue an earlier conversation.");
    return [];
  }

  private opened(result: Json): AgentEvent[] {
    this.sessionId ??= z.object({ sessionId: z.string() }).safeParse(result).data?.sessionId ?? null;
    if (this.sessionId === null) return this.fail("The agent opened a conversation, but gave no id for it.");
    clearTimeout(this.patience);
    this.phase = "opened";
    return [
      { type: "conversation", id: this.sessionId },
      { type: "activity", activity: "idle" },
    ];
  }

  private refused(method: string, error: RpcError): AgentEvent[] {
    const why = explain(error, this.dialect);
    if (method !== PROMPT) {
      const what = this.sessionId === null ? "start" : `continue the conversation ${this.sessionId}`;
      return this.fail(`The agent could not ${what}: ${why}`);
    }
    // The protocol asks for a result after a cancellation, but some agents pass on their aborted request's error.
    const how = this.phase === "cancelling" ? { interrupted: true } : { error: why };
    return this.endTurn([{ type: "turn_end", ...how }]);
  }

  private fail(text: string): AgentEvent[] {
    clearTimeout(this.patience);
    return [{ type: "fatal", text }];
  }

  private endTurn(outcome: AgentEvent[]): AgentEvent[] {
    this.phase = "talking";
    return [...this.narration.endTurn(), ...this.permissions.cancelAll(), ...outcome];
  }

  private notified(method: string, params: Json): AgentEvent[] | undefined {
    if (method === "$/cancel_request") {
      const cancelled = z.object({ requestId: rpcIdSchema }).safeParse(params).data;
      return cancelled && this.permissions.withdraw(cancelled.requestId);
    }
    const told = method === "session/update" ? notificationSchema.safeParse(params).data : undefined;
    if (!told || told.sessionId !== (this.sessionId ?? told.sessionId)) return undefined;
    if (this.context.resumes !== undefined && (this.phase === "opening" || this.phase === "opened")) {
      this.narration.recall(told.update);
      return [];
    }
    const events = this.narration.take(told.update);
    // Outside a turn, nothing will come to end the message.
    return this.rpc.awaits(PROMPT) ? events : [...events, ...this.narration.flush()];
  }

  private asked(id: RpcId, method: string, params: Json): AgentEvent[] | undefined {
    if (method !== "session/request_permission") {
      this.rpc.refuse(id, METHOD_NOT_FOUND, `agentd does not offer ${method}`);
      return undefined;
    }
    const request = permissionRequestSchema.safeParse(params).data;
    if (!request) {
      this.rpc.refuse(id, INVALID_PARAMS, "agentd cannot read this permission request");
      return undefined;
    }
    const { tool, events } = this.narration.follow(request.toolCall, true);
    this.permissions.add(id, request.options);
    if (this.phase === "cancelling") return [...events, ...this.permissions.cancelAll()];
    const action = this.dialect.actionOf(tool, this.context.cwd);
    return [...events, { type: "permission", id: String(id), action }];
  }
}
