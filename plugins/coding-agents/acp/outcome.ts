import { type AgentEvent, type Json, z } from "agentd/plugin";
import type { RpcError } from "../json-rpc.js";
import type { Dialect } from "./dialect.js";
import { AUTH_REQUIRED, promptResultSchema } from "./protocol.js";

const SHORTFALLS = new Map([
  ["max_tokens", "The agent stopped at its limit of tokens."],
  ["max_turn_requests", "The agent stopped at its limit of requests for one turn."],
  ["refusal", "The agent refused to go on."],
]);

/** The events that end a turn whose prompt got this reply. */
export function outcomeOf(result: Json, dialect: Dialect): AgentEvent[] {
  const { stopReason, usage } = promptResultSchema.parse(result);
  const end: AgentEvent = {
    type: "turn_end",
    interrupted: stopReason === "cancelled",
    error: SHORTFALLS.get(stopReason),
  };
  return usage ? [{ type: "usage", usage: dialect.usageOf(usage) }, end] : [end];
}

/** An error's message is often only "Internal error", with the cause in its data. */
const detailSchema = z.union([
  z.string(),
  z.object({ details: z.string() }).transform(({ details }) => details),
  z.object({ message: z.string() }).transform(({ message }) => message),
]);

export function explain({ code, message, data }: RpcError, dialect: Dialect): string {
  const detail = detailSchema.safeParse(data).data ?? (data ? JSON.stringify(data) : "");
  const text = detail && !message.includes(detail) ? `${message}: ${detail}` : message;
  return code === AUTH_REQUIRED ? `${text.replace(/\.$/, "")}. ${dialect.login}` : text;
}
