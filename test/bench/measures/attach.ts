import { startDaemon } from "../contenders/daemon.js";
import { emulate } from "../contenders/emulator.js";
import { SIZE } from "../contenders/terminal.js";
import { interleave, type Measure, repeat, timed } from "../frame/measure.js";
import { logLines } from "../workloads/coloured-log.js";
import { Flood, LAST_LINE } from "../workloads/flood.js";
import { fallIdle } from "../workloads/idleness.js";

const LINES = 1000;

/** Each round joins another idle session, whose output nobody has read from its screen, and draws the snapshot. */
export default (async (run) => {
  const flood = new Flood(run.scope, Buffer.from(logLines(LINES + SIZE.rows)));
  const daemon = await startDaemon(run.scope);
  const ids = await repeat(run.rounds + 1, () => flood.fillSession(run.scope, daemon));
  await fallIdle(run);
  const samples = await interleave(run, {
    agentd: (scope) =>
      timed(async () => {
        const buffer = await emulate(await daemon.view(scope, ids.pop(), "").readOnce());
        const lastLine = buffer.getLine(buffer.length - 1).translateToString(true);
        if (buffer.baseY < LINES || lastLine !== LAST_LINE) throw new Error("the snapshot is not whole");
      }),
  });
  return [
    {
      name: "attach with 1,000 lines of scrollback, until drawn",
      unit: "ms",
      samples,
      targets: [{ is: "at most", bound: 100 }],
    },
  ];
}) satisfies Measure;
