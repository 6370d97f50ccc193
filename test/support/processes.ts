import { spawnSync } from "node:child_process";

/** A zombie has ended, though its parent has not yet noticed. */
export function isAlive(pid: number) {
  const state = spawnSync("ps", ["-o", "state=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim();
  return state !== "" && !state.startsWith("Z");
}

export function parentOf(pid: number) {
  return Number(spawnSync("ps", ["-o", "ppid=", "-p", String(pid)], { encoding: "utf8" }).stdout);
}

/** The command lines of all live processes that mention `text`. */
export function processesWith(text: string) {
  const lines = spawnSync("ps", ["axww", "-o", "state=", "-o", "command="], {
    encoding: "utf8",
  }).stdout.split("\n");
  return lines.filter((line) => line.includes(text) && !line.startsWith("Z"));
}

/** Signals a process that a test started, once its command line has shown that it is that one. */
export function signalOwn(pid: number, mentioning: string, signal: NodeJS.Signals) {
  const command = spawnSync("ps", ["ww", "-o", "command=", "-p", String(pid)], { encoding: "utf8" }).stdout;
  if (!(pid > 1) || !command.includes(mentioning))
    throw new Error(`pid ${pid} is not the expected process: ${command}`);
  process.kill(pid, signal);
}

export function childrenOf(parent: number) {
  const lines = spawnSync("ps", ["ax", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" })
    .stdout.trim()
    .split("\n");
  return lines
    .map((line) => line.trim().split(/\s+/).map(Number))
    .flatMap(([pid, ppid]) => (ppid === parent ? pid : []));
}
