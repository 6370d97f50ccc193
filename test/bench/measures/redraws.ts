import { startDaemon } from "../contenders/daemon.js";
import { emulate } from "../contenders/emulator.js";
import { interleave, type Measure, timed } from "../frame/measure.js";
import { versionOf } from "../frame/project.js";
import { noteVersion } from "../frame/report.js";
import { Flood, megabytesPerSecond } from "../workloads/flood.js";
import { redraws } from "../workloads/redraws.js";

const EMULATOR = "@xterm/headless";

export default (async (run) => {
  noteVersion(EMULATOR, versionOf(EMULATOR));
  const flood = new Flood(run.scope, redraws(run.quick ? 15e6 : 40e6));
  const daemon = await startDaemon(run.scope);
  const samples = await interleave(run, {
    agentd: async (scope) => flood.rate(await daemon.open(scope, flood.script)),
    [EMULATOR]: async () => megabytesPerSecond(flood.output.length, await timed(() => emulate(flood.output))),
  });
  return [
    {
      name: "pty throughput, full-screen redraws",
      unit: "MB/s",
      samples,
      targets: [{ is: "at least", bound: 0.9, times: EMULATOR }],
    },
  ];
}) satisfies Measure;
