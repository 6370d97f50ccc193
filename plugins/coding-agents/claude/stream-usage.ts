import { type AgentEvent, z } from "agentd/plugin";
import type { Message } from "./content.js";
import type { ResultLine } from "./stream-lines.js";
import { beyond, countedSchema, countNew, sum, tokensSchema, usageEvents } from "./token-count.js";

/** What has been reported of a stream's usage. */
export const meterSchema = z.object({
  counted: countedSchema,
  /** Tokens of replies that no result has covered yet. */
  ahead: tokensSchema,
  totalCost: z.number(),
});

type Meter = z.output<typeof meterSchema>;

export function newMeter(): Meter {
  return { counted: [], ahead: sum(), totalCost: 0 };
}

/** Tokens are counted as replies come, so that a long turn shows them, and one that is killed keeps them. */
export function meterReply(meter: Meter, message: Message): AgentEvent[] {
  const added = countNew(meter.counted, message);
  meter.ahead = sum(meter.ahead, added);
  return usageEvents(added);
}

/** A result adds what replies leave out: the cost, the end of their output, and requests on the side. */
export function meterResult(meter: Meter, result: ResultLine): AgentEvent[] {
  const { tokens, cost } = spentOn(result, meter.totalCost);
  const added = beyond(tokens, meter.ahead);
  meter.ahead = beyond(meter.ahead, tokens);
  meter.totalCost = result.total_cost_usd ?? meter.totalCost;
  return usageEvents(added, cost);
}

/** The total includes the earlier sessions of a resumed conversation, so it serves only where a version gives no increase. */
function spentOn(result: ResultLine, earlierTotal: number) {
  const { model_usage_since_last_result: since, total_cost_usd: total, usage } = result;
  if (!since)
    return { tokens: usage ?? sum(), cost: total && total - (total < earlierTotal ? 0 : earlierTotal) };
  const models = Object.values(since);
  const tokens = models.map((model) => ({
    input: model.inputTokens + model.cacheReadInputTokens + model.cacheCreationInputTokens,
    output: model.outputTokens,
  }));
  return { tokens: sum(...tokens), cost: models.reduce((cost, model) => cost + model.costUSD, 0) };
}
