import { setTimeout as sleep } from "node:timers/promises";
import type { Run } from "../frame/measure.js";

/** Leaves everything alone for long enough to count as idle. Nothing forces a garbage collection. */
export const fallIdle = ({ quick }: Run) => sleep(quick ? 10_000 : 30_000);
