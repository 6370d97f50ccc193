import { startDaemon } from "../contenders/daemon.js";
import { IDLE_SCRIPT } from "../contenders/terminal.js";
import { interleave, type Measure, repeat } from "../frame/measure.js";
import { echoTrial } from "../workloads/keystrokes.js";

export default (async (run) => {
  const [crowded, lone] = await repeat(2, () => startDaemon(run.scope));
  await repeat(999, () => crowded.create(IDLE_SCRIPT));
  return [
    {
      name: "1,000 sessions: echo, median",
      unit: "ms",
      samples: await interleave(run, {
        agentd: echoTrial(run, crowded),
        "one session": echoTrial(run, lone),
      }),
      targets: [{ is: "at most", bound: 2, times: "one session" }],
    },
  ];
}) satisfies Measure;
