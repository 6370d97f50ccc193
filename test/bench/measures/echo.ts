import { startRelays } from "../contenders/relays.js";
import { interleave, type Measure, mapValues } from "../frame/measure.js";
import { median } from "../frame/statistics.js";
import { ECHO_SCRIPT, echoTimes } from "../workloads/keystrokes.js";

export default (async (run) => {
  const keys = run.quick ? 150 : 500;
  const relays = await startRelays(run.scope);
  const samples = await interleave(
    run,
    mapValues(
      relays,
      (relay) => async (scope) => median(await echoTimes(await relay.open(scope, ECHO_SCRIPT), keys)),
    ),
  );
  return [
    {
      name: "keystroke echo, median",
      unit: "ms",
      samples,
      targets: [{ is: "at most", bound: 3, times: "ttyd" }],
    },
  ];
}) satisfies Measure;
