import { startIdleDaemon } from "../contenders/daemon.js";
import { SIZE } from "../contenders/terminal.js";
import { fromCold, type Measure, repeat } from "../frame/measure.js";
import { logLines } from "../workloads/coloured-log.js";
import { Flood, LAST_LINE } from "../workloads/flood.js";
import { fallIdle } from "../workloads/idleness.js";

const SESSIONS = 100;
/** The default of `terminal.scrollback`. */
const SCROLLBACK = 5000;

/** All that the daemon and host have grown by is put down to the sessions, whatever it holds. */
export default (async (run) => {
  const flood = new Flood(run.scope, Buffer.from(logLines(SCROLLBACK + SIZE.rows)));
  const samples = await fromCold(run, {
    async agentd(scope) {
      const { daemon, megabytes } = await startIdleDaemon(scope);
      await fallIdle(run);
      const before = megabytes();
      const screenOf = async (id: string, scrollback = 0) =>
        (await daemon.client.sessions.screen(id, { scrollback })).text;
      const [oldest] = await repeat(SESSIONS, async () => {
        const id = await flood.fillSession(scope, daemon);
        if (!(await screenOf(id)).includes(LAST_LINE)) throw new Error("the screen is stale");
        return id;
      });
      await fallIdle(run);
      const growth = megabytes() - before;
      if ((await screenOf(oldest, SCROLLBACK)).split("\n").length !== SCROLLBACK + SIZE.rows)
        throw new Error("the scrollback is not full");
      return growth / SESSIONS;
    },
  });
  return [
    {
      name: `memory for each of ${SESSIONS} idle sessions with full scrollback, daemon and host`,
      unit: "MB",
      samples,
      targets: [{ is: "at most", bound: 1 }],
    },
  ];
}) satisfies Measure;
