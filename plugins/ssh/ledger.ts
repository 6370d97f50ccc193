import { type StateFiles, z } from "agentd/plugin";
import { handleSchema } from "./handle.js";

const markSchema = z.enum(["failed", "idle"]);

/** Why an entry is only to be removed: its start `failed` and the program may run, or it is `idle` and none does. */
export type Mark = z.output<typeof markSchema>;

/** One with no mark may be adopted. */
export const entrySchema = handleSchema.extend({ mark: markSchema.optional() });

/**
 * The sessions that may have left something on a host. Each is entered before its host is touched,
 * so that orphans are found without asking every host, some of which will be down.
 */
export type Ledger = StateFiles<z.output<typeof entrySchema>>;
