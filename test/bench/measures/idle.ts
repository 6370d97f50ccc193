import { startIdleDaemon } from "../contenders/daemon.js";
import { IDLE_SCRIPT } from "../contenders/terminal.js";
import { fromCold, type Measure, pick, repeat, timed } from "../frame/measure.js";
import { cpuSeconds, sumOver } from "../frame/process-usage.js";
import { fallIdle } from "../workloads/idleness.js";

const SESSIONS = 100;

export default (async (run) => {
  const results = await fromCold(run, {
    async agentd(scope) {
      const { daemon, pids, megabytes } = await startIdleDaemon(scope);
      await fallIdle(run);
      const withOne = megabytes();
      await repeat(SESSIONS - 1, () => daemon.create(IDLE_SCRIPT));
      await fallIdle(run);
      const before = sumOver(pids, cpuSeconds);
      const seconds = (await timed(() => fallIdle(run))) / 1000;
      return { withOne, withAll: megabytes(), cpu: (100 * (sumOver(pids, cpuSeconds) - before)) / seconds };
    },
  });
  const targets = [{ is: "at most", bound: 150 } as const];
  return [
    {
      name: "idle daemon and host, with one session",
      unit: "MB",
      samples: pick(results, "withOne"),
      targets,
    },
    { name: `the same, with ${SESSIONS} sessions`, unit: "MB", samples: pick(results, "withAll"), targets },
    {
      name: `their CPU, with ${SESSIONS} idle sessions`,
      unit: "% of a core",
      samples: pick(results, "cpu"),
      targets: [{ is: "under", bound: 1 }],
    },
  ];
}) satisfies Measure;
