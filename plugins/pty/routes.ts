import { Hono, listProcesses, type ProcessEntry, type RouteEnv, runningSessionOf } from "agentd/plugin";
import type { PtyBackend } from "./backend.js";

interface ProcessNode {
  pid: number;
  ppid: number;
  command: readonly string[];
  state: string;
  cpu_seconds: number;
  memory_bytes: number;
  children: ProcessNode[];
}

/** The roots are the program, and whatever has left its parent behind. */
function treeOf(processes: readonly ProcessEntry[]): ProcessNode[] {
  const nodeOf = ({ pid, ppid, command, state, cpuSeconds, memoryBytes }: ProcessEntry): ProcessNode => ({
    pid,
    ppid,
    command,
    state,
    cpu_seconds: cpuSeconds,
    memory_bytes: memoryBytes,
    children: processes.filter((child) => child.ppid === pid).map(nodeOf),
  });
  return processes.filter(({ ppid }) => !processes.some(({ pid }) => pid === ppid)).map(nodeOf);
}

export function routesOf(backend: PtyBackend): Hono<RouteEnv> {
  return new Hono<RouteEnv>().get("/sessions/:id/processes", async (c) => {
    const process = await runningSessionOf(c.env, c.req.param("id"), backend);
    return c.json({ processes: treeOf(await listProcesses(await process.tree())) });
  });
}
