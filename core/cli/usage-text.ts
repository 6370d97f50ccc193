import type { Usage } from "../client/index.js";

/** Input tokens, output tokens and cost, each `-` where the agent reports none. */
export function usageCells({ input_tokens, output_tokens, cost_usd }: Usage): string[] {
  const tokens = [input_tokens, output_tokens].map((number) => number?.toLocaleString("en-US") ?? "-");
  return [...tokens, cost_usd === null ? "-" : `$${cost_usd.toFixed(cost_usd < 1 ? 4 : 2)}`];
}
