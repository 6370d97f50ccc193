import { startRelays } from "../contenders/relays.js";
import { interleave, type Measure, mapValues } from "../frame/measure.js";
import { echoTrial } from "../workloads/keystrokes.js";

export default (async (run) => {
  const trials = mapValues(await startRelays(run.scope), (relay) => echoTrial(run, relay));
  return [
    {
      name: "keystroke echo, median",
      unit: "ms",
      samples: await interleave(run, trials),
      targets: [{ is: "at most", bound: 3, times: "ttyd" }],
    },
  ];
}) satisfies Measure;
