import type { Handle } from "../handle.js";
import { keeperCommand, PS } from "./launch-scripts.js";

/** One process on the host. */
export interface RemoteProcess {
  readonly pid: number;
  readonly parent: number;
  readonly terminal: string;
  /** As ps gives it: `T` first if it is stopped, and but for BusyBox's a `+` if it is in the foreground. */
  readonly state: string;
  readonly command: string;
}

/** A session's processes, less its keeper. */
export interface Family {
  readonly program: RemoteProcess | undefined;
  readonly members: readonly RemoteProcess[];
}

/** Prints the process table and, where there is a /proc, the processes that have the session's variable. */
export function listing({ session }: Handle): string {
  return `${PS} || exit
grep -lszxF AGENTD_SESSION=${session} /proc/[0-9]*/environ 2>/dev/null || :`;
}

/**
 * Reads that listing. A session's processes are those that are on its terminal, have its variable or were
 * `earlier` found, and their descendants. No pid is ever stored, as it may be another's after a reboot.
 */
export function familyIn(text: string, handle: Handle, earlier: readonly RemoteProcess[] = []): Family {
  const table = [...text.matchAll(/^ *(\d+) +(\d+) +(\S+) +(\S+) +(.*)$/gm)]
    .map(([, pid, parent, terminal = "", state = "", command = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      terminal,
      state,
      command: command.trimEnd(),
    }))
    .filter(({ pid, state }) => pid > 1 && !state.startsWith("Z"));
  const marked = new Set([...text.matchAll(/^\/proc\/(\d+)\/environ$/gm)].map(([, pid]) => Number(pid)));

  // Between its fork and its exec, the keeper's child has the same command line.
  const alike = table.filter(({ command }) => command === keeperCommand(handle));
  const keeper = alike.find(({ parent }) => !alike.some(({ pid }) => pid === parent));
  const terminal = keeper && /\w/.test(keeper.terminal) ? keeper.terminal : undefined;
  const isMember = (entry: RemoteProcess): boolean =>
    entry.terminal === terminal ||
    marked.has(entry.pid) ||
    earlier.some(({ pid, command }) => pid === entry.pid && command === entry.command);

  const members = new Set(table.filter((entry) => entry !== keeper && isMember(entry)));
  for (const { pid } of members)
    for (const entry of table) if (entry.parent === pid && entry !== keeper) members.add(entry);
  return { program: table.find(({ parent }) => parent === keeper?.pid), members: [...members] };
}

const nameOf = (signal: NodeJS.Signals): string => signal.replace(/^SIG|\W/g, "");

/** Sends a signal. A process that has ended since it was listed is no failure. */
export function signalling(signal: NodeJS.Signals, processes: readonly RemoteProcess[]): string {
  if (processes.length === 0) return ":";
  return `kill -s ${nameOf(signal)} ${processes.map(({ pid }) => pid).join(" ")} 2>/dev/null || :`;
}

/**
 * Signals the terminal's foreground job, or else the program. Where ps marks no such job, /proc may
 * have its group, as the sixth field after the name.
 */
export function signallingJob(
  signal: NodeJS.Signals,
  program: RemoteProcess,
  members: readonly RemoteProcess[],
): string {
  const job = members.filter(({ terminal, state }) => terminal === program.terminal && state.includes("+"));
  if (job.length > 0) return signalling(signal, job);
  return `read -r stat 2>/dev/null </proc/${program.pid}/stat && set -- \${stat##*) } &&
[ "$6" -gt 1 ] && kill -${nameOf(signal)} "-$6" 2>/dev/null || ${signalling(signal, [program])}`;
}
