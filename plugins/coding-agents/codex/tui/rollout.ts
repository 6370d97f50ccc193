import { z } from "agentd/plugin";
import type { Sign } from "../../terminal/index.js";
import { scriptOf } from "../commands.js";
import { failureOf } from "../failure.js";
import {
  mcpUseSchema,
  patchUse,
  searchUseSchema,
  shellUse,
  subagentUseSchema,
  type ToolUse,
  toolSchema,
} from "../tools.js";

/** A line of the file in which Codex keeps a conversation. */
export const lineSchema = z.object({
  type: z.string(),
  payload: z.looseObject({ type: z.string().optional(), turn_id: z.string().nullish() }),
});

/** What a line means. A command is logged when it is asked for, and other tools once they are done. */
export type Entry =
  | { readonly sign: Sign }
  | { readonly command: { readonly id: string; readonly script: string } }
  | { readonly use: ToolUse };

const is = (type: string) => z.object({ type: z.literal(type) });
const itemSchema = z.looseObject({ type: z.string() });
const wordsSchema = z
  .array(z.object({ text: z.string().default("") }))
  .transform((parts) => parts.map(({ text }) => text).join(""));

const TOOLS = new Map<string, z.ZodType<ToolUse>>([
  [
    "CommandExecution",
    toolSchema
      .extend({ command: z.array(z.string()), aggregated_output: z.string().nullish() })
      .transform((item) => shellUse(item.id, scriptOf(item.command), item.status, item.aggregated_output)),
  ],
  [
    "FileChange",
    toolSchema
      .extend({ changes: z.record(z.string(), z.unknown()) })
      .transform(({ id, changes, status }) => patchUse(id, Object.keys(changes), status)),
  ],
  ["McpToolCall", mcpUseSchema],
  ["CollabAgentToolCall", subagentUseSchema],
  ["WebSearch", searchUseSchema],
]);

const saidSchema = z.union([
  is("UserMessage")
    .extend({ content: wordsSchema })
    .transform(({ content }): Sign => ({ type: "submitted", text: content })),
  is("AgentMessage")
    .extend({ content: wordsSchema })
    .transform(({ content }): Sign => ({ type: "text", text: content })),
  is("Plan")
    .extend({ text: z.string() })
    .transform(({ text }): Sign => ({ type: "text", text })),
  is("Reasoning")
    .extend({ summary_text: z.array(z.string()).min(1) })
    .transform(({ summary_text }): Sign => ({ type: "thought", text: summary_text.join("\n\n") })),
  is("ContextCompaction").transform((): Sign => ({ type: "notice", text: "the conversation was compacted" })),
]);

const usageSchema = z.object({ usage: z.object({ input_tokens: z.int(), output_tokens: z.int() }) });
const endSchema = z.object({ error: z.object({ message: z.string() }).nullish() });
const callSchema = z.object({ name: z.literal("exec_command"), call_id: z.string(), arguments: z.string() });
const commandSchema = z.object({ cmd: z.string() });

function commandIn(payload: unknown): Entry | undefined {
  const call = callSchema.safeParse(payload).data;
  const script = call && commandSchema.safeParse(JSON.parse(call.arguments)).data?.cmd;
  return call && script ? { command: { id: call.call_id, script } } : undefined;
}

function itemIn(item: z.output<typeof itemSchema>): Entry | undefined {
  const sign = saidSchema.safeParse(item).data;
  if (sign) return { sign };
  const use = TOOLS.get(item.type)?.safeParse(item).data;
  return use && { use };
}

export function entryOf({ type, payload }: z.output<typeof lineSchema>): Entry | undefined {
  switch (payload.type ?? type) {
    case "token_usage_record":
      return { sign: { type: "usage", usage: usageSchema.parse(payload).usage } };
    case "function_call":
      return commandIn(payload);
    case "item_completed":
      return itemIn(itemSchema.parse(payload.item));
    case "turn_aborted":
      return { sign: { type: "turn_end", interrupted: true } };
    case "task_complete": {
      const { error } = endSchema.parse(payload);
      return { sign: { type: "turn_end", ...(error && { error: failureOf(error.message) }) } };
    }
    default:
      return undefined;
  }
}
