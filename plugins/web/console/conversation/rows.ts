import type { Json, LogEntry } from "agentd/client";

/** The kinds of log entry that a conversation is made of. */
// biome-ignore format: a table
export const KINDS: readonly string[] = [
  "message", "thought", "tool_call", "tool_result", "turn", "error", "notice",
  "command", "input", "approval", "control", "lifecycle", "warning", "gap",
];

/** One thing in the timeline. A tool call and a command are each two entries. */
export interface Row {
  readonly entry: LogEntry;
  /** What ended it: a tool's result, a command's last entry, or the end of a turn that left a call unanswered. */
  end?: LogEntry;
}

/** One member of an entry's data, which a plugin may have given any shape. */
export function memberOf({ data }: LogEntry, key: string): Json | undefined {
  return typeof data === "object" && data !== null && !Array.isArray(data) ? data[key] : undefined;
}

export function textOf(entry: LogEntry, key: string): string | undefined {
  const value = memberOf(entry, key);
  return typeof value === "string" ? value : undefined;
}

/** Joins each beginning with its end. An end whose beginning is not among `entries` is a row by itself. */
export function rowsOf(entries: readonly LogEntry[]): Row[] {
  const rows: Row[] = [];
  const calls = new Map<string | undefined, Row>();
  const commands = new Map<string | undefined, Row>();
  for (const entry of entries) {
    const { kind } = entry;
    const state = textOf(entry, "state");
    // A pending approval is shown at the end, where it cannot be missed. Its outcome has an entry of its own.
    if (kind === "approval" && state === "pending") continue;
    if (kind === "lifecycle" && (state === "starting" || rows.length === 0) && state !== "exited") continue;
    if (kind === "turn") for (const call of calls.values()) call.end ??= entry;

    const isCommand = kind === "command";
    const [open, id] = isCommand ? [commands, textOf(entry, "command_id")] : [calls, textOf(entry, "id")];
    const isEnd = kind === "tool_result" || (isCommand && state !== "running");
    const begun = isEnd ? open.get(id) : undefined;
    if (begun) {
      begun.end = entry;
      open.delete(id);
      continue;
    }
    const row: Row = isEnd ? { entry, end: entry } : { entry };
    rows.push(row);
    if (!isEnd && (isCommand || kind === "tool_call")) open.set(id, row);
  }
  return rows;
}
