/**
 * The first process of a session's pane. Usage: keeper.js SOCKET
 *
 * tmux drops the output that it has not yet sent when a pane's process ends, and it can alter a command,
 * folder or variable on its way. So the keeper fetches those from the daemon, runs the program as its
 * child, reports the exit in the pane's own stream, and stays until the pane is closed.
 */

import { spawn } from "node:child_process";
import { writeSync } from "node:fs";
import { connect } from "node:net";
import { exitMarker } from "./exit-marker.js";

/** What the daemon sends, as JSON. The keeper answers with nothing, or with why it could not start it. */
export interface Assignment {
  readonly session: string;
  readonly command: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
}

/** The program shares the keeper's process group, so the keeper hears what is meant for the program. */
const IGNORED = ["SIGINT", "SIGQUIT", "SIGTSTP", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM"] as const;
const RETRY_MS = 10;

/** The program may have left the terminal non-blocking, and it may be full. */
function report(marker: Buffer): void {
  let written = 0;
  try {
    written = writeSync(1, marker);
  } catch (error) {
    const isPaneGone = Object(error).code !== "EAGAIN";
    if (isPaneGone) process.exit(0);
  }
  if (written < marker.length) setTimeout(report, RETRY_MS, marker.subarray(written));
}

function keep(
  { session, command: [file = "", ...args], cwd, env }: Assignment,
  started: (fault: string) => void,
): void {
  const child = spawn(file, args, { cwd, env, stdio: "inherit" });
  child.on("spawn", () => started(""));
  child.on("error", (error) => started(error.message));
  // tmux opens a new pane in the folder of the pane's foreground process.
  if (child.pid !== undefined) process.chdir(cwd);

  let hasExited = false;
  process.on("SIGHUP", () => (hasExited ? process.exit(0) : child.kill("SIGHUP")));
  child.on("exit", (code, signal) => {
    hasExited = true;
    report(Buffer.from(exitMarker(session, { code, signal })));
    setInterval(() => undefined, 2 ** 30);
  });
}

for (const signal of IGNORED) process.on(signal, () => undefined);
const daemon = connect({ path: process.argv[2] ?? "", allowHalfOpen: true });
const chunks: Buffer[] = [];
daemon.on("data", (chunk: Buffer) => chunks.push(chunk));
daemon.on("end", () => keep(JSON.parse(Buffer.concat(chunks).toString()), (fault) => daemon.end(fault)));
// Before the assignment, nothing else keeps this process alive; after it, the daemon is free to die.
daemon.on("error", () => daemon.destroy());
