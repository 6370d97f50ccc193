import { z } from "agentd/plugin";
import type { Message } from "./content.js";

/** Subagents' replies come mixed with one another, so more than the last is remembered. */
const MOST_REPLIES = 24;

export const tokensSchema = z.object({ input: z.number(), output: z.number() });
export type Tokens = z.output<typeof tokensSchema>;

/** What has been counted of the latest replies, oldest first. */
export const countedSchema = z.array(tokensSchema.extend({ id: z.string() }));

/** By how much `total` is above `counted`. */
export function beyond(total: Tokens, counted: Tokens): Tokens {
  return {
    input: Math.max(0, total.input - counted.input),
    output: Math.max(0, total.output - counted.output),
  };
}

export function sum(...all: Tokens[]): Tokens {
  return all.reduce((a, b) => ({ input: a.input + b.input, output: a.output + b.output }), {
    input: 0,
    output: 0,
  });
}

/** The tokens of `message` that are new, which it notes in `counted`. Each block of a reply repeats the reply's usage so far. */
export function countNew(counted: z.output<typeof countedSchema>, { id, usage }: Message): Tokens {
  if (!id || !usage) return sum();
  const earlier = counted.find((reply) => reply.id === id);
  const added = beyond(usage, earlier ?? sum());
  if (earlier) Object.assign(earlier, sum(earlier, added));
  else if (counted.push({ id, ...added }) > MOST_REPLIES) counted.shift();
  return added;
}

/** The event for an increase, if it is one. */
export function usageEvents({ input, output }: Tokens, cost?: number) {
  if (input + output === 0 && !cost) return [];
  const usage = { input_tokens: input, output_tokens: output, ...(cost !== undefined && { cost_usd: cost }) };
  return [{ type: "usage" as const, usage }];
}
