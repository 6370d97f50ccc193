import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startOf } from "../plugin/local/process-start.js";
import { ifPresent, refuseNewer } from "./stored-file.js";

/** How a daemon was started, so that `agentd restart` can do the same. */
export interface Invocation {
  readonly cwd: string;
  readonly config?: string;
  readonly host?: string;
  readonly port?: string;
  readonly backend?: string;
  /** Started by a client, so it reads no config from its folder. */
  readonly implicit?: boolean;
  /** A service manager starts it again when it exits. */
  readonly supervised?: boolean;
}

/** `daemon.json`: how the CLI finds the daemon of a state folder. It holds no secret. */
export interface DaemonRecord {
  readonly format: 1;
  readonly pid: number;
  /** Tells the daemon from a later process that got its pid. */
  readonly process_start: string;
  readonly url: string;
  readonly config_file?: string;
  /** With TLS, the certificate to expect. */
  readonly certificate?: string;
  readonly invocation?: Invocation;
}

const pathIn = (folder: string): string => join(folder, "daemon.json");
const lastPathIn = (folder: string): string => join(folder, "last-daemon.json");

/** Records this process as the folder's daemon. */
export function writeDaemonRecord(
  folder: string,
  facts: Omit<DaemonRecord, "format" | "pid" | "process_start">,
): void {
  const record: DaemonRecord = {
    format: 1,
    pid: process.pid,
    process_start: startOf(process.pid) ?? "unknown",
    ...facts,
  };
  writeFileSync(`${pathIn(folder)}.new`, `${JSON.stringify(record)}\n`, { mode: 0o600 });
  renameSync(`${pathIn(folder)}.new`, pathIn(folder));
}

/** Sets the record aside: no client uses it now, but `agentd restart` can still start the same daemon. */
export function retireDaemonRecord(folder: string): void {
  renameSync(pathIn(folder), lastPathIn(folder));
}

/** The record of the latest daemon, whether or not that still runs. */
export function readLastDaemonRecord(folder: string): DaemonRecord | undefined {
  return read(pathIn(folder)) ?? read(lastPathIn(folder));
}

function parse(text: string): DaemonRecord | null {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** A damaged one counts as none: a power cut can leave that, and the next daemon writes its own. */
function read(path: string): DaemonRecord | undefined {
  const record = ifPresent(() => parse(readFileSync(path, "utf8")));
  if (!record) return undefined;
  refuseNewer(`the daemon's record ${path}`, record.format, 1);
  return URL.canParse(record.url) && record.pid > 0 && record.process_start ? record : undefined;
}

/** The running daemon's record. A dead one's is ignored, as its port may be somebody else's by now. */
export function readDaemonRecord(folder: string): DaemonRecord | undefined {
  const record = read(pathIn(folder));
  return record && startOf(record.pid) === record.process_start ? record : undefined;
}
