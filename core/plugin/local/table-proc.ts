import { readdirSync, readFileSync } from "node:fs";
import { setImmediate as yieldToLoop } from "node:timers/promises";
import { errnoOf } from "../../api/errors.js";
import type { ProcessEntry } from "./process-table.js";

/** USER_HZ, which is 100 on every architecture that Node.js runs on. */
const TICKS_PER_SECOND = 100;
const PROCESSES_PER_TURN = 32;
const GONE_OR_NOT_OURS = new Set(["ENOENT", "ESRCH", "EACCES", "EPERM"]);
const STATES: Record<string, ProcessEntry["state"]> = {
  T: "stopped",
  t: "stopped",
  Z: "zombie",
  X: "zombie",
};

/** Reads Linux's /proc. Synchronous reads, a few at a time, cost a tenth of what asynchronous ones do. */
export async function readProcTable(): Promise<ProcessEntry[]> {
  const table: ProcessEntry[] = [];
  for (const name of readdirSync("/proc")) {
    const entry = /^\d+$/.test(name) ? readEntry(Number(name)) : undefined;
    if (entry && table.push(entry) % PROCESSES_PER_TURN === 0) await yieldToLoop();
  }
  return table;
}

function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch (error) {
    if (GONE_OR_NOT_OURS.has(errnoOf(error) ?? "")) return "";
    throw error;
  }
}

function readEntry(pid: number): ProcessEntry | undefined {
  const stat = read(pid, "stat");
  // The name may hold spaces and brackets. Fields are numbered as in proc(5).
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const field = (number: number): string => fields[number - 3] ?? "";
  const isKernelThread = field(6) === "0" && field(23) === "0";
  if (!stat || isKernelThread) return undefined;

  // Reading the memory of a process in uninterruptible sleep can block for as long as it does.
  const memory = (file: string): string[] =>
    field(3) === "D" ? [] : read(pid, file).split("\0").slice(0, -1);
  const command = memory("cmdline");
  return {
    pid,
    ppid: Number(field(4)),
    started: field(22),
    terminal: field(6),
    foreground: Number(field(8)),
    state: STATES[field(3)] ?? "running",
    command: command.length > 0 ? command : [stat.slice(stat.indexOf("(") + 1, stat.lastIndexOf(")"))],
    cpuSeconds: (Number(field(14)) + Number(field(15))) / TICKS_PER_SECOND,
    get memoryBytes(): number {
      return Number(/^VmRSS:\s*(\d+)/m.exec(read(pid, "status"))?.[1] ?? 0) * 1024;
    },
    session: memory("environ")
      .find((pair) => pair.startsWith("AGENTD_SESSION="))
      ?.slice("AGENTD_SESSION=".length),
  };
}
