import { startDaemon } from "../contenders/daemon.js";
import { available, interleave, type Measure, mapValues, medianOf, timed } from "../frame/measure.js";
import { required } from "../frame/missing.js";
import { BASH, shellForExec } from "../workloads/exec-true.js";

export default (async (run) => {
  const daemon = await startDaemon(run.scope);
  const shells = await available(run.scope, {
    "bash on tmux": async () => required("tmux") && shellForExec(daemon, BASH, "tmux"),
    dash: async () => shellForExec(daemon, [required("dash")]),
    zsh: async () => shellForExec(daemon, [required("zsh"), "-f"]),
    fish: async () => shellForExec(daemon, [required("fish"), "--no-config"]),
  });
  const samples = await interleave(
    run,
    mapValues(shells, (exec) => () => medianOf(run.quick ? 10 : 30, () => timed(exec))),
  );
  return Object.entries(samples).map(([shell, agentd]) => ({
    name: `exec of \`true\` in ${shell}, median`,
    unit: "ms",
    samples: { agentd },
    targets: [],
  }));
}) satisfies Measure;
