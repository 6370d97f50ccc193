import { startDaemon } from "../contenders/daemon.js";
import { tmuxControl } from "../contenders/tmux.js";
import { interleave, type Measure } from "../frame/measure.js";
import { colouredLog } from "../workloads/coloured-log.js";
import { Flood } from "../workloads/flood.js";

export default (async (run) => {
  const tmux = tmuxControl();
  const flood = new Flood(run.scope, colouredLog(run.quick ? 4e6 : 20e6));
  const daemon = await startDaemon(run.scope);
  const samples = await interleave(run, {
    agentd: async (scope) => flood.rate(await daemon.open(scope, flood.script, "tmux")),
    "tmux -C": async (scope) => flood.rate(await tmux.open(scope, flood.script)),
  });
  return [
    {
      name: "tmux throughput",
      unit: "MB/s",
      samples,
      targets: [{ is: "at least", bound: 0.9, times: "tmux -C" }],
    },
  ];
}) satisfies Measure;
