import type { Usage, UsageReport } from "../api/agent.js";
import type { SessionRecord } from "../store/session-store.js";

const NONE: Usage = { input_tokens: null, output_tokens: null, cost_usd: null };
/** Rounding to this keeps a sum of prices free of binary noise. */
const COST_STEPS_PER_DOLLAR = 1e9;

/** What no agent reports stays null. A figure that cannot be right counts as not reported. */
export function addUsage(sum: Usage, more: Partial<Usage>): Usage {
  function add(key: keyof Usage, steps: number): number | null {
    const extra = more[key];
    if (typeof extra !== "number" || !(extra >= 0 && extra < 1e12)) return sum[key];
    return Math.round(((sum[key] ?? 0) + extra) * steps) / steps;
  }
  return {
    input_tokens: add("input_tokens", 1),
    output_tokens: add("output_tokens", 1),
    cost_usd: add("cost_usd", COST_STEPS_PER_DOLLAR),
  };
}

function sumOf(records: readonly SessionRecord[]): UsageReport {
  const usages = records.map(({ usage }) => usage);
  const unpriced = usages.filter(
    ({ input_tokens, output_tokens, cost_usd }) => cost_usd === null && (input_tokens || output_tokens),
  );
  return {
    ...usages.reduce(addUsage, NONE),
    sessions: usages.length,
    sessions_without_cost: unpriced.length,
  };
}

/** The usage of those sessions that have an agent; with `label`, also for each of its values. */
export function usageOf(sessions: readonly SessionRecord[], label: string | undefined): UsageReport {
  const records = sessions.filter(({ agent }) => agent !== null);
  if (label === undefined) return sumOf(records);
  const groups = new Map<string | null, SessionRecord[]>();
  for (const record of records) {
    const value = (Object.hasOwn(record.labels, label) ? record.labels[label] : undefined) ?? null;
    groups.set(value, [...(groups.get(value) ?? []), record]);
  }
  return { ...sumOf(records), groups: [...groups].map(([value, members]) => ({ value, ...sumOf(members) })) };
}
