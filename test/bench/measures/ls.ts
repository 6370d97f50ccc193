import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { startDaemon } from "../contenders/daemon.js";
import { IDLE_SCRIPT } from "../contenders/terminal.js";
import { interleave, type Measure, medianOf, repeat, timed } from "../frame/measure.js";
import { CLI } from "../frame/project.js";

const SESSIONS = 10;

export default (async (run) => {
  const daemon = await startDaemon(run.scope);
  const ids = await repeat(SESSIONS, () => daemon.create(IDLE_SCRIPT));
  const node = (...args: string[]) => promisify(execFile)(process.execPath, args, { env: daemon.env });
  const { stdout } = await node(CLI, "ls");
  if (!ids.every((id) => stdout.includes(id))) throw new Error(`a session is not listed:\n${stdout}`);

  const count = run.quick ? 5 : 15;
  const samples = await interleave(run, {
    agentd: () => medianOf(count, () => timed(() => node(CLI, "ls"))),
    "`node -e 0`": () => medianOf(count, () => timed(() => node("-e", "0"))),
  });
  return [
    {
      name: `\`agentd ls\`, of ${SESSIONS} sessions`,
      unit: "ms",
      samples,
      targets: [{ is: "at most", bound: 3, times: "`node -e 0`" }],
    },
  ];
}) satisfies Measure;
