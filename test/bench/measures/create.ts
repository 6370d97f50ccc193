import { startRelays } from "../contenders/relays.js";
import { IDLE_SCRIPT } from "../contenders/terminal.js";
import { interleave, type Measure, mapValues, medianOf, timed } from "../frame/measure.js";

/** For agentd this is the POST, the viewer's upgrade, and the program's first output at that viewer. */
export default (async (run) => {
  const relays = await startRelays(run.scope);
  // With a session open, agentd's host is running, as the peers' servers are.
  await relays.agentd.open(run.scope, IDLE_SCRIPT);
  const samples = await interleave(
    run,
    mapValues(
      relays,
      (relay) => (round) =>
        medianOf(run.quick ? 10 : 30, () =>
          round.within((scope) => timed(() => relay.open(scope, IDLE_SCRIPT))),
        ),
    ),
  );
  return [
    {
      name: "create a session, until its first byte",
      unit: "ms",
      samples,
      targets: [{ is: "at most", bound: 3, times: "node-pty" }],
    },
  ];
}) satisfies Measure;
