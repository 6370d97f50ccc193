import { type AgentEvent, type Json, z } from "agentd/plugin";
import { type ToolUpdate, textOf, type Update } from "./protocol.js";
import { nameOf, type Tool, toolSchema, updated } from "./tool.js";

/** A longer message is logged in parts, as what is held back is stored again with each chunk. */
const MAX_HELD_CHARACTERS = 64 * 1024;

const PLAN_MARKS = new Map([
  ["completed", "[x]"],
  ["in_progress", "[>]"],
]);

export const narrationSchema = z.object({
  held: z
    .object({ type: z.enum(["text", "thought"]), id: z.string().nullable(), text: z.string() })
    .nullable(),
  tools: z.array(z.tuple([z.string(), toolSchema])),
  costUsd: z.number(),
});
type Saved = z.output<typeof narrationSchema>;

/** Turns a session's updates into events: chunks become whole messages, and a tool's updates a call and a result. */
export class Narration {
  private held: Saved["held"];
  private readonly tools: Map<string, Tool>;
  private costUsd: number;

  constructor(saved: Saved | undefined) {
    this.held = saved?.held ?? null;
    this.tools = new Map(saved?.tools);
    this.costUsd = saved?.costUsd ?? 0;
  }

  take(update: Update): AgentEvent[] {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        return this.hold("text", update.messageId ?? null, textOf(update.content));
      case "agent_thought_chunk":
        return this.hold("thought", update.messageId ?? null, textOf(update.content));
      case "tool_call":
      case "tool_call_update":
        return this.follow(update, false).events;
      case "plan": {
        const steps = update.entries.map(
          ({ status, content }) => `${PLAN_MARKS.get(status) ?? "[ ]"} ${content}`,
        );
        return [...this.flush(), { type: "notice", text: ["Plan:", ...steps].join("\n") }];
      }
      case "notice": {
        const text = [update.title, update.description].filter(Boolean).join(": ");
        return [{ type: update.severity === "error" ? "error" : "notice", text }];
      }
      case "current_mode_update":
        return [{ type: "notice", text: `Mode: ${update.currentModeId}` }];
      case "usage_update":
        return update.cost?.currency === "USD" ? this.spend(update.cost.amount) : [];
      default:
        return [];
    }
  }

  /** Takes an update about the past of a resumed conversation, which an earlier session has logged and paid for. */
  recall(update: Update): void {
    if (update.sessionUpdate === "usage_update") this.take(update);
  }

  /** `isDue` logs the call even if its input is still to come. */
  follow(update: ToolUpdate, isDue: boolean): { tool: Tool; events: AgentEvent[] } {
    const { toolCallId: id, status } = update;
    const tool = updated(this.tools.get(id), update);
    const hasEnded = status === "completed" || status === "failed";
    const events: AgentEvent[] = [];
    if (!tool.logged && (isDue || hasEnded || JSON.stringify(tool.input) !== "{}")) {
      const call = { id, name: nameOf(tool), summary: tool.title, input: tool.input ?? undefined };
      events.push(...this.flush(), { type: "tool_call", ...call });
      tool.logged = true;
    }
    if (hasEnded) {
      const text = tool.content || plainly(update.rawOutput);
      events.push({ type: "tool_result", id, text, failed: status === "failed" });
    }
    // An ended call is remembered, without its bulk, lest a late update be taken for a new one.
    this.tools.set(id, hasEnded ? { ...tool, title: "", paths: [], input: null, content: "" } : tool);
    return { tool, events };
  }

  /** The message that was being said, if any. */
  flush(): AgentEvent[] {
    const { held } = this;
    this.held = null;
    return held?.text.trim() ? [{ type: held.type, text: held.text }] : [];
  }

  endTurn(): AgentEvent[] {
    this.tools.clear();
    return this.flush();
  }

  save(): Saved {
    return { held: this.held, tools: [...this.tools], costUsd: this.costUsd };
  }

  private hold(type: "text" | "thought", id: string | null, text: string): AgentEvent[] {
    const { held } = this;
    const goesOn = held?.type === type && held.id === id && held.text.length < MAX_HELD_CHARACTERS;
    const events = goesOn ? [] : this.flush();
    this.held = { type, id, text: goesOn ? held.text + text : text };
    return events;
  }

  /** The agent gives a running total, which falls only when it starts to count again. */
  private spend(total: number): AgentEvent[] {
    const cost_usd = total < this.costUsd ? total : total - this.costUsd;
    this.costUsd = total;
    return [{ type: "usage", usage: { cost_usd } }];
  }
}

function plainly(output: Json | undefined): string {
  if (output === undefined || output === null) return "";
  return typeof output === "string" ? output : JSON.stringify(output);
}
