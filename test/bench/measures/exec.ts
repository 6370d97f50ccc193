import { execa } from "execa";
import { startDaemon } from "../contenders/daemon.js";
import { interleave, type Measure, medianOf, timed } from "../frame/measure.js";
import { environmentAt, versionOf } from "../frame/project.js";
import { noteVersion } from "../frame/report.js";
import { BASH, shellForExec } from "../workloads/exec-true.js";

export default (async (run) => {
  noteVersion("execa", versionOf("execa"));
  const count = run.quick ? 60 : 200;
  const exec = await shellForExec(await startDaemon(run.scope), BASH);
  // With a socket for its input, which is what Node.js makes a pipe of, bash would read its start-up files.
  const options = { env: environmentAt(run.scope.folder()), extendEnv: false, stdin: "ignore" } as const;
  const samples = await interleave(run, {
    agentd: () => medianOf(count, () => timed(exec)),
    execa: () => medianOf(count, () => timed(() => execa("bash", ["-c", "true"], options))),
  });
  return [
    {
      name: "exec of `true`, median",
      unit: "ms",
      samples,
      targets: [{ is: "at most", bound: 1, times: "execa" }],
    },
  ];
}) satisfies Measure;
