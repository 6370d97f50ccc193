import {
  type AgentEvent,
  type AgentMessage,
  type Driver,
  type DriverContext,
  type Json,
  messageOf,
  type PermissionAnswer,
  z,
} from "agentd/plugin";
import { endingSchema } from "../saved.js";
import { resultsIn, saidIn } from "./content.js";
import {
  type Line,
  lineSchema,
  PROGRESS,
  type RequestLine,
  type ResultLine,
  type SystemLine,
} from "./stream-lines.js";
import { meterReply, meterResult, meterSchema, newMeter } from "./stream-usage.js";
import { actionOf, QUESTION_TOOL } from "./tools.js";

const HANDSHAKE = "agentd-initialize";
const NO_QUESTIONS =
  "This session cannot show a dialog. Put the question in your reply and end your turn: the answer will be the next message.";

const savedSchema = z.object({
  version: z.literal(1),
  meter: meterSchema,
  /** Claude Code has said that it is running, so it will say when it has stopped, subagents and all. */
  isRunning: z.boolean(),
  isInTurn: z.boolean(),
  /** What the turn's latest result said. Subagents in the background lead to further results. */
  ending: endingSchema.nullable(),
  interrupts: z.number(),
});

function endingOf({ is_error, result, errors, subtype, terminal_reason }: ResultLine) {
  if (terminal_reason?.startsWith("aborted")) return { interrupted: true };
  if (is_error) return { error: result || errors?.join("\n") || subtype };
  return result ? { result } : {};
}

/** Speaks Claude Code's stream-json. */
export class StructuredDriver implements Driver {
  private readonly state: z.output<typeof savedSchema>;

  constructor(private readonly context: DriverContext) {
    this.state = context.saved
      ? savedSchema.parse(context.saved)
      : { version: 1, meter: newMeter(), isRunning: false, isInTurn: false, ending: null, interrupts: 0 };
    if (!context.saved)
      this.post({ type: "control_request", request_id: HANDSHAKE, request: { subtype: "initialize" } });
  }

  async send({ id, text }: AgentMessage): Promise<void> {
    this.state.isInTurn = true;
    this.context.report({ type: "turn_start", message: id });
    await this.write({ type: "user", message: { role: "user", content: text } });
  }

  read(line: Json): boolean {
    const { data } = lineSchema.safeParse(line);
    const events = data && this.eventsOf(data);
    if (events) this.context.report(...events);
    return events !== undefined;
  }

  answer(id: string, { allow, reason }: PermissionAnswer): Promise<void> {
    return this.write(success(id, allow ? { behavior: "allow" } : { behavior: "deny", message: reason }));
  }

  interrupt(): Promise<void> {
    // With only subagents at work, no further result would say so.
    if (this.state.ending) this.state.ending.interrupted = true;
    const request_id = `agentd-interrupt-${++this.state.interrupts}`;
    return this.write({ type: "control_request", request_id, request: { subtype: "interrupt" } });
  }

  save(): Json {
    return this.state;
  }

  /** Claude Code may exit between a result and the word that it has stopped. */
  close(hasEnded: boolean): void {
    if (hasEnded && this.state.ending?.error) this.context.report(...this.stop());
  }

  private eventsOf(line: Line): AgentEvent[] | undefined {
    switch (line.type) {
      case "assistant": {
        // The result repeats an error.
        const isSubagent = Boolean(line.parent_tool_use_id);
        const said = line.error && !isSubagent ? [] : saidIn(line.message, isSubagent);
        return [...said, ...meterReply(this.state.meter, line.message)];
      }
      case "user":
        return resultsIn(line.message);
      case "result":
        if (line.startup_failure_reason)
          return [{ type: "fatal", text: endingOf(line).error ?? line.startup_failure_reason }];
        this.state.ending = {
          ...endingOf(line),
          ...(this.state.ending?.interrupted && { interrupted: true }),
        };
        return [...meterResult(this.state.meter, line), ...(this.state.isRunning ? [] : this.stop())];
      case "system":
        return this.systemEvents(line);
      case "control_request":
        return this.requestEvents(line);
      case "control_cancel_request":
        return [{ type: "permission_end", id: line.request_id }];
      case "control_response": {
        const { request_id, error } = line.response;
        const events: AgentEvent[] = error ? [{ type: "error", text: error }] : [];
        const isReady = request_id === HANDSHAKE && !this.state.isRunning;
        return isReady ? [...events, { type: "activity", activity: "idle" }] : events;
      }
      default:
        return [];
    }
  }

  private systemEvents({ subtype, session_id, state, content, error, attempt }: SystemLine) {
    const notice = (text: string): AgentEvent[] => [{ type: "notice", text }];
    switch (subtype) {
      case "init":
        return session_id ? [{ type: "conversation" as const, id: session_id }] : [];
      case "session_state_changed":
        return this.changeState(state !== "idle");
      case "api_retry":
        return notice(`a request to the model failed (${error}), and is tried again: attempt ${attempt}`);
      case "compact_boundary":
        return notice("the conversation was compacted");
      default:
        if (content) return notice(content);
        return PROGRESS.test(subtype) ? [] : undefined;
    }
  }

  private changeState(isRunning: boolean): AgentEvent[] {
    if (isRunning === this.state.isRunning) return [];
    this.state.isRunning = isRunning;
    if (!isRunning) return this.stop();
    // It starts by itself when a command in the background ends, or a timer fires.
    return this.state.isInTurn ? [] : [{ type: "activity", activity: "working" }];
  }

  private stop(): AgentEvent[] {
    const { isInTurn, ending } = this.state;
    Object.assign(this.state, { isInTurn: false, ending: null });
    return isInTurn || ending ? [{ type: "turn_end", ...ending }] : [{ type: "activity", activity: "idle" }];
  }

  private requestEvents({ request_id: id, request }: RequestLine): AgentEvent[] | undefined {
    const { subtype, tool_name, input = {} } = request;
    if (subtype === "can_use_tool" && tool_name === QUESTION_TOOL) {
      this.post(success(id, { behavior: "deny", message: NO_QUESTIONS }));
      return [];
    }
    if (subtype === "can_use_tool" && tool_name)
      return [{ type: "permission", id, action: actionOf(tool_name, input) }];
    if (subtype === "elicitation") {
      this.post(success(id, { action: "decline" }));
      return [{ type: "notice", text: "declined an MCP server's form, which only terminal mode can show" }];
    }
    const error = `agentd does not support ${subtype}`;
    this.post({ type: "control_response", response: { subtype: "error", request_id: id, error } });
    return undefined;
  }

  private write(line: Json): Promise<void> {
    return this.context.write(JSON.stringify(line));
  }

  private post(line: Json): void {
    this.write(line).catch((error) =>
      this.context.log.warn(`cannot write to Claude Code: ${messageOf(error)}`),
    );
  }
}

function success(request_id: string, response: Json): Json {
  return { type: "control_response", response: { subtype: "success", request_id, response } };
}
