import { startIdleDaemon } from "../contenders/daemon.js";
import { IDLE_SCRIPT } from "../contenders/terminal.js";
import { fromCold, type Measure, medianOf, pick, repeat, timed } from "../frame/measure.js";
import type { Scope } from "../frame/scope.js";
import { fallIdle } from "../workloads/idleness.js";

/** Linear means that a session costs the same among 1,000 as among 100. Quadratic would be ten times as much. */
const LINEAR = { is: "at most", bound: 1.5, times: "100 sessions" } as const;
const WARM_UP_SESSIONS = 30;

export default (async (run) => {
  const costOfEach = (count: number) => async (scope: Scope) => {
    const { daemon, megabytes } = await startIdleDaemon(scope);
    await repeat(WARM_UP_SESSIONS, () => scope.within((brief) => daemon.open(brief, IDLE_SCRIPT)));
    await fallIdle(run);
    const before = megabytes();
    const create = await timed(() => repeat(count, () => daemon.create(IDLE_SCRIPT)));
    await fallIdle(run);
    const memory = (megabytes() - before) * 1000;
    const list = await medianOf(15, () => timed(() => daemon.client.sessions.list()));
    const stop = await timed(daemon.stop);
    return { create: create / count, memory: memory / count, list: list / count, stop: stop / count };
  };
  const results = await fromCold(run, { agentd: costOfEach(1000), [LINEAR.times]: costOfEach(100) });
  return [
    { name: "1,000 sessions: time to create each", unit: "ms", samples: pick(results, "create") },
    { name: "1,000 sessions: time to list, for each", unit: "ms", samples: pick(results, "list") },
    { name: "1,000 sessions: time to stop all, for each", unit: "ms", samples: pick(results, "stop") },
    { name: "1,000 sessions: memory for each", unit: "kB", samples: pick(results, "memory") },
  ].map((row) => ({ ...row, targets: [LINEAR] }));
}) satisfies Measure;
