import { type AgentEvent, z } from "agentd/plugin";
import { inputSchema, summaryOf } from "./tools.js";

const partSchema = z.object({ type: z.string(), text: z.string().optional() });

const blockSchema = z.union([
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("thinking"), thinking: z.string() }),
  z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: inputSchema }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: z.union([z.string(), z.array(partSchema)]).nullish(),
    is_error: z.boolean().nullish(),
  }),
  z.object({ type: z.string() }).transform(({ type }) => ({ type: "other" as const, name: type })),
]);

const count = z.number().nullish().transform(Number).pipe(z.number().catch(0));

/** A message as the Messages API has it, which both the stream and the transcript hold. */
export const messageSchema = z.object({
  id: z.string().optional(),
  model: z.string().optional(),
  content: z.union([z.string().transform((text) => [{ type: "text" as const, text }]), z.array(blockSchema)]),
  usage: z
    .object({
      input_tokens: count,
      cache_creation_input_tokens: count,
      cache_read_input_tokens: count,
      output_tokens: count,
    })
    .transform((usage) => ({
      input: usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens,
      output: usage.output_tokens,
    }))
    .nullish(),
});

export type Message = z.output<typeof messageSchema>;

/** The events that a message's content makes. */
export type ContentEvent = Extract<
  AgentEvent,
  { type: "text" | "thought" | "tool_call" | "tool_result" | "error" | "notice" }
>;

export function textOf({ content }: Message): string {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

/** What the model said and called. A subagent's words are notices, so that they are not taken for the answer. */
export function saidIn({ content }: Message, isSubagent: boolean): ContentEvent[] {
  return content.flatMap((block): ContentEvent[] => {
    switch (block.type) {
      case "text":
        if (!block.text.trim()) return [];
        return [isSubagent ? { type: "notice", text: `subagent: ${block.text}` } : block];
      case "thinking":
        return block.thinking.trim() ? [{ type: "thought", text: block.thinking }] : [];
      case "tool_use": {
        const { id, name, input } = block;
        return [{ type: "tool_call", id, name, summary: summaryOf(input), input }];
      }
      default:
        return [];
    }
  });
}

/** The results of tools in a message on the user's side. */
export function resultsIn({ content }: Message): ContentEvent[] {
  return content.flatMap((block): ContentEvent[] => {
    if (block.type !== "tool_result") return [];
    const text = Array.isArray(block.content)
      ? block.content.map((part) => part.text ?? `[${part.type}]`).join("\n")
      : (block.content ?? "");
    return [{ type: "tool_result", id: block.tool_use_id, text, failed: block.is_error ?? false }];
  });
}

/** What stands between `<tag>` and `</tag>`, which is how Claude Code marks what neither side said. */
export function tagged(text: string, tag: string): string | undefined {
  const opening = text.indexOf(`<${tag}>`);
  const closing = opening < 0 ? -1 : text.indexOf(`</${tag}>`, opening);
  return closing < 0 ? undefined : text.slice(opening + `<${tag}>`.length, closing);
}
