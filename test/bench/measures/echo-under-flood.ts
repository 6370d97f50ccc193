import { setTimeout as sleep } from "node:timers/promises";
import { startDaemon } from "../contenders/daemon.js";
import { drain } from "../contenders/drain.js";
import { startTtyd } from "../contenders/ttyd.js";
import { available, interleave, type Measure, mapValues, pick } from "../frame/measure.js";
import { percentile } from "../frame/statistics.js";
import { colouredLog } from "../workloads/coloured-log.js";
import { Flood, megabytesPerSecond } from "../workloads/flood.js";
import { ECHO_SCRIPT, echoTimes } from "../workloads/keystrokes.js";

/** By then the flood has filled every queue. */
const HEAD_START_BYTES = 8e6;

/** The flood's own rate is shown too, as slowing it would be a cheap way to a quick echo. */
export default (async (run) => {
  const flood = new Flood(run.scope, colouredLog(15e6));
  const servers = await available(run.scope, { agentd: startDaemon, ttyd: startTtyd });
  const results = await interleave(
    run,
    mapValues(servers, (server) => async (scope) => {
      const terminal = await server.open(scope, ECHO_SCRIPT);
      const received = drain(scope, await server.prepare(scope, flood.unpromptedScript));
      while (received() < HEAD_START_BYTES) await sleep(10);
      const [bytes, began] = [received(), performance.now()];
      const times = await echoTimes(terminal, run.quick ? 300 : 1000);
      return {
        p99: percentile(times, 99),
        rate: megabytesPerSecond(received() - bytes, performance.now() - began),
      };
    }),
  );
  return [
    {
      name: "echo while another session floods, p99",
      unit: "ms",
      samples: pick(results, "p99"),
      targets: [{ is: "at most", bound: 2, times: "ttyd" }],
    },
    { name: "that flood, meanwhile", unit: "MB/s", samples: pick(results, "rate"), targets: [] },
  ];
}) satisfies Measure;
