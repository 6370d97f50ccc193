import type { Usage } from "../client/index.js";

/** As in 1,234,567. `toLocaleString` would spend 15 ms on loading its tables. */
const grouped = (count: number): string => String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+\b)/g, ",");

/** Input tokens, output tokens and cost, each `-` where the agent reports none. */
export function usageCells({ input_tokens, output_tokens, cost_usd }: Usage): string[] {
  const tokens = [input_tokens, output_tokens].map((number) => (number === null ? "-" : grouped(number)));
  return [...tokens, cost_usd === null ? "-" : `$${cost_usd.toFixed(cost_usd < 1 ? 4 : 2)}`];
}
