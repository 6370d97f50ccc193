import { z } from "agentd/plugin";

/** Saved values by names that the agent chose. It has no prototype, so `constructor` is a name like any other. */
export function tableOf<Value>(value: z.ZodType<Value>) {
  return z
    .preprocess((saved) => Object.entries(saved ?? {}), z.array(z.tuple([z.string(), value])))
    .transform((entries): Record<string, Value> => Object.setPrototypeOf(Object.fromEntries(entries), null))
    .prefault({});
}
