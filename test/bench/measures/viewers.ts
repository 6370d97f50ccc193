import { startDaemon } from "../contenders/daemon.js";
import { whenReady } from "../contenders/terminal.js";
import { interleave, type Measure, repeat, type Trial } from "../frame/measure.js";
import { colouredLog } from "../workloads/coloured-log.js";
import { Flood } from "../workloads/flood.js";

export default (async (run) => {
  const flood = new Flood(run.scope, colouredLog(run.quick ? 15e6 : 50e6));
  const daemon = await startDaemon(run.scope);
  const watchedBy =
    (count: number): Trial =>
    async (scope) => {
      const id = await daemon.session(scope, flood.script);
      return flood.rate(...(await repeat(count, () => whenReady(daemon.view(scope, id)))));
    };
  return [
    {
      name: "ten viewers of one flood, the slowest",
      unit: "MB/s",
      samples: await interleave(run, { agentd: watchedBy(10), "one viewer": watchedBy(1) }),
      targets: [{ is: "at least", bound: 0.4, times: "one viewer" }],
    },
  ];
}) satisfies Measure;
