import { readFileSync } from "node:fs";
import type { ProcessEntry } from "./process-table.js";
import { isKernelThread, listPids, readProcTable } from "./table-proc.js";

/** Linux has at least 32,768 pids by default, so this many forks cannot take it once around them. */
const MOST_FORKS = 10_000;

/** How far Linux has come in giving out pids, which it does in a circle. */
export interface PidCounter {
  readonly last: number;
  readonly forks: number;
}

function readPidCounter(): PidCounter | undefined {
  try {
    const last = Number(readFileSync("/proc/sys/kernel/ns_last_pid", "latin1"));
    const forks = Number(/^processes (\d+)/m.exec(readFileSync("/proc/stat", "latin1"))?.[1]);
    return last > 0 && forks > 0 ? { last, forks } : undefined;
  } catch {
    // A sandbox may hide these files. Every process is then read each time.
    return undefined;
  }
}

/** Whether a pid may have gone to a new process between two readings. */
export function mayBeReused(
  pid: number,
  before: PidCounter | undefined,
  now: PidCounter | undefined,
): boolean {
  if (!before || !now || now.forks - before.forks > MOST_FORKS) return true;
  return before.last <= now.last
    ? pid > before.last && pid <= now.last
    : pid > before.last || pid <= now.last;
}

/**
 * Lists Linux's processes without reading every session's each time. A process that carries a session's id stays
 * that session's, so it is remembered for as long as it and its parent are there. So is a kernel thread. All others
 * are read anew.
 */
export class ProcCensus {
  readonly #remembered = new Map<number, ProcessEntry | "kernel">();
  #counter: PidCounter | undefined;

  /** Call it again only once it has settled. */
  async take(): Promise<ProcessEntry[]> {
    const began = readPidCounter();
    const pids = new Set(listPids());
    const listed = readPidCounter();
    const kept: ProcessEntry[] = [];
    for (const [pid, entry] of this.#remembered) {
      const isOrphaned = entry !== "kernel" && !pids.has(entry.ppid);
      if (!pids.has(pid) || isOrphaned || mayBeReused(pid, this.#counter, listed))
        this.#remembered.delete(pid);
      else if (entry !== "kernel") kept.push(entry);
    }
    this.#counter = began;

    const unread = new Set([...pids].filter((pid) => !this.#remembered.has(pid)));
    const read = await readProcTable([...unread]);
    for (const entry of read) {
      unread.delete(entry.pid);
      if (entry.session) this.#remembered.set(entry.pid, entry);
    }
    for (const pid of unread) if (isKernelThread(pid)) this.#remembered.set(pid, "kernel");
    return [...kept, ...read];
  }

  /** These processes as they are now, less those that have gone. */
  renew(entries: readonly ProcessEntry[]): Promise<ProcessEntry[]> {
    // What has changed about them, such as a leader's terminal, must count in the next census too.
    for (const { pid } of entries) this.#remembered.delete(pid);
    return readProcTable(entries.map(({ pid }) => pid));
  }
}
