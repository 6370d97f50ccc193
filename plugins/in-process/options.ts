import { z } from "agentd/plugin";
import type { InProcessAgent } from "./api.js";

export const agentSchema = z.custom<InProcessAgent>((value) => typeof value === "function");

export const optionsSchema = z.strictObject({
  /** By name: a function, or a file or package whose default export is one. */
  agents: z
    .record(
      z.string().min(1),
      z.union([agentSchema, z.string().min(1)], { error: "expected a function, a file or a package" }),
    )
    .default({}),
  /** How long an agent has to return once its signal is aborted. Then its session ends without it. */
  stopGraceMs: z.int().min(0).max(10_000).default(3000),
});

export type Options = z.output<typeof optionsSchema>;
