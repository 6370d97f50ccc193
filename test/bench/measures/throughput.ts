import { startRelays } from "../contenders/relays.js";
import { interleave, type Measure, mapValues } from "../frame/measure.js";
import { colouredLog } from "../workloads/coloured-log.js";
import { Flood } from "../workloads/flood.js";

export default (async (run) => {
  const flood = new Flood(run.scope, colouredLog(run.quick ? 15e6 : 50e6));
  const relays = await startRelays(run.scope);
  const samples = await interleave(
    run,
    mapValues(relays, (relay) => async (scope) => flood.rate(await relay.open(scope, flood.script))),
  );
  return [
    {
      name: "pty throughput, coloured log",
      unit: "MB/s",
      samples,
      targets: [
        { is: "at least", bound: 0.9, times: "ttyd" },
        { is: "above", bound: 1, times: "wetty" },
      ],
    },
  ];
}) satisfies Measure;
