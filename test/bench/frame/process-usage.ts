import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { required } from "./missing.js";

const IS_LINUX = process.platform === "linux";
const TICKS_PER_SECOND = 100;

const run = (program: string, ...args: string[]) =>
  execFileSync(required(program), args, { encoding: "utf8" });
const ps = (column: string, pid: number) => run("ps", "-o", `${column}=`, "-p", `${pid}`).trim();

export const sumOver = (pids: number[], read: (pid: number) => number) =>
  pids.reduce((sum, pid) => sum + read(pid), 0);

export function childrenOf(parent: number) {
  const pairs = run("ps", "ax", "-o", "pid=", "-o", "ppid=").matchAll(/(\d+) +(\d+)/g);
  return [...pairs].filter(([, , ppid]) => Number(ppid) === parent).map(([, pid]) => Number(pid));
}

export function residentMegabytes(pid: number) {
  return (Number(ps("rss", pid)) * 1024) / 1e6;
}

/** Of all its threads. Linux's `ps` gives only whole seconds, and macOS's hundredths. */
export function cpuSeconds(pid: number) {
  if (!IS_LINUX)
    return ps("time", pid)
      .split(":")
      .reduce((total, part) => total * 60 + Number(part), 0);
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const [user, system] = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(11);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

export function descriptors(pid: number) {
  if (IS_LINUX) return readdirSync(`/proc/${pid}/fd`).length;
  return run("lsof", "-nP", "-F", "f", "-p", `${pid}`).match(/^f\d+$/gm).length;
}
