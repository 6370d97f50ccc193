import { PLATFORM } from "./platform.js";
import { procStartOf } from "./table-proc.js";
import { psStartOf } from "./table-ps.js";

/** What tells the live process with this pid from any other that had it, in this boot or another. */
export function startOf(pid: number): string | undefined {
  return PLATFORM.hasProc ? procStartOf(pid) : psStartOf(pid);
}
