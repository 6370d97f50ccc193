import { join } from "node:path";
import Sqlite from "libsql";
import { AgentdError, errnoOf, isAgentdError } from "../api/errors.js";
import { readDaemonRecord } from "./daemon-record.js";
import { prepareStateFolder, unusable } from "./state-folder.js";

/**
 * Takes the state folder for this daemon, and gives the function that lets it go. The lock is SQLite's
 * on an empty file: Node.js has no file locks, and the kernel drops this one however the daemon dies.
 */
export function lockStateFolder(folder: string): () => void {
  prepareStateFolder(folder);
  let lock: Sqlite.Database | undefined;
  try {
    const held = new Sqlite(join(folder, "daemon.lock"));
    lock = held;
    // Two daemons that start together would otherwise both give way.
    held.exec("PRAGMA busy_timeout = 100; PRAGMA journal_mode = OFF; BEGIN IMMEDIATE");
    return () => {
      held.exec("ROLLBACK");
      held.close();
    };
  } catch (cause) {
    lock?.close();
    if (errnoOf(cause) !== "SQLITE_BUSY") throw unusable(folder, cause);
    const other = readDaemonRecord(folder);
    const who = other ? `a daemon (pid ${other.pid}, ${other.url})` : "another daemon";
    throw new AgentdError(
      "already_running",
      `${who} already runs on ${folder}; run \`agentd stop\`, or set another AGENTD_HOME`,
    );
  }
}

export function isStateFolderLocked(folder: string): boolean {
  try {
    lockStateFolder(folder)();
    return false;
  } catch (error) {
    if (isAgentdError(error) && error.code === "already_running") return true;
    throw error;
  }
}
