import { setTimeout as sleep } from "node:timers/promises";
import { startDaemon } from "../contenders/daemon.js";
import { openAttachWindow, SHELL_SCRIPT, startChromium, type Window } from "../contenders/windows.js";
import { available, interleave, type Measure, mapValues, type Row } from "../frame/measure.js";
import { onPath } from "../frame/missing.js";
import { colouredLog } from "../workloads/coloured-log.js";
import { Flood } from "../workloads/flood.js";
import { Random } from "../workloads/random.js";
import { redraws } from "../workloads/redraws.js";

/** Long enough to fill every queue. The wait varies, so that the key meets no cycle at the same point. */
const FLOOD_MS = { least: 800, spread: 300 };
/** By then a viewer that skipped ahead has its history back. */
const REST_MS = 800;

export default (async (run) => {
  const random = new Random();
  const endless = (content: Buffer) => new Flood(run.scope, content).unpromptedScript;
  const floods = {
    "coloured log": endless(colouredLog(20e6)),
    ...(run.quick ? {} : { yes: "yes", redraws: endless(redraws(20e6)) }),
  };
  async function interrupt(window: Window, flood: string) {
    await window.enter(`clear; ${flood}`);
    await sleep(FLOOD_MS.least + random.below(FLOOD_MS.spread));
    const ms = await window.interrupt();
    await sleep(REST_MS);
    return ms;
  }

  const daemon = await startDaemon(run.scope);
  const viewers = await available(run.scope, {
    "the CLI": async () => openAttachWindow,
    Chromium: startChromium,
  });
  const rows: Row[] = [];
  for (const [viewer, open] of Object.entries(viewers)) {
    for (const backend of onPath("tmux") ? ["pty", "tmux"] : ["pty"]) {
      const samples = await run.scope.within(async (scope) => {
        const window = await open(scope, daemon, await daemon.session(scope, SHELL_SCRIPT, backend));
        return interleave(
          run,
          mapValues(floods, (flood) => () => interrupt(window, flood)),
        );
      });
      for (const [flood, agentd] of Object.entries(samples)) {
        rows.push({
          name: `Ctrl-C until the prompt in ${viewer}: ${flood}, on ${backend}`,
          unit: "ms",
          samples: { agentd },
          targets: [{ is: "at most", bound: 100 }],
        });
      }
    }
  }
  return rows;
}) satisfies Measure;
