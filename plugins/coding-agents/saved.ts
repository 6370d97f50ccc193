/** What the drivers' saved states have in common. */
import { type AgentAction, type Json, z } from "agentd/plugin";

/** An action that an earlier daemon made, and so is not checked again. */
export const actionSchema = z.custom<AgentAction>((value) => typeof value === "object");

/** How a turn ended. */
export const endingSchema = z
  .object({ result: z.string(), error: z.string(), interrupted: z.boolean() })
  .partial();

/** A state without the members that are undefined. */
export function storable(state: object): Json {
  return JSON.parse(JSON.stringify(state));
}

/** Saved values by names that the agent chose. It has no prototype, so `constructor` is a name like any other. */
export function tableOf<Value>(value: z.ZodType<Value>) {
  return z
    .preprocess((saved) => Object.entries(saved ?? {}), z.array(z.tuple([z.string(), value])))
    .transform((entries): Record<string, Value> => Object.setPrototypeOf(Object.fromEntries(entries), null))
    .prefault({});
}
