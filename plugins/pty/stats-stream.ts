import { setTimeout as sleep } from "node:timers/promises";
import { AgentdError, listProcesses, runningSessionOf, type Stream } from "agentd/plugin";
import type { PtyBackend } from "./backend.js";

const INTERVAL_MS = { least: 100, usual: 1000, most: 60_000 };

/** Sends a session's CPU and memory at an interval, until it ends. */
export function statsStream(backend: PtyBackend): Stream {
  return async (socket, request) => {
    const interval = Number(request.query.interval_ms ?? INTERVAL_MS.usual);
    if (!(interval >= INTERVAL_MS.least && interval <= INTERVAL_MS.most)) {
      throw new AgentdError(
        "invalid_request",
        `interval_ms must be from ${INTERVAL_MS.least} to ${INTERVAL_MS.most}`,
      );
    }
    const process = await runningSessionOf(request, request.params.id ?? "", backend);
    let previous: { at: number; seconds: Map<number, number> } | undefined;

    while (backend.find(process.handle.session)) {
      const processes = await listProcesses(await process.tree());
      const at = performance.now();
      const used = processes.reduce(
        (sum, { pid, cpuSeconds }) => sum + Math.max(0, cpuSeconds - (previous?.seconds.get(pid) ?? 0)),
        0,
      );
      const sample = {
        at: new Date().toISOString(),
        processes: processes.length,
        // Of one core, since the previous sample; the first has none to compare with.
        cpu_percent: previous ? Math.round((used * 100_000) / (at - previous.at)) : 0,
        memory_bytes: processes.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0),
      };
      socket.send(JSON.stringify(sample));
      previous = { at, seconds: new Map(processes.map(({ pid, cpuSeconds }) => [pid, cpuSeconds])) };
      await sleep(interval, undefined, { signal: socket.signal });
    }
    socket.close();
  };
}
