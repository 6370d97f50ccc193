import { type Check, expectThat, IDLE } from "../check.js";
import type { Run } from "../run.js";
import type { Subject } from "../subject.js";

const COUNTER = 'i=0; while :; do i=$((i + 1)); echo "<$i>"; sleep 0.02; done';

const numbersIn = (text: string): number[] =>
  [...text.matchAll(/<(\d+)>/g)].map(([, number]) => Number(number));

/** Takes a process through a restart of its plugin. */
export async function restart(subject: Subject, run: Run): Promise<Run> {
  const handle = await subject.leave(run);
  await subject.open();
  const recovered = await subject.recover(handle, run.offset);
  expectThat(recovered, "recover() did not find a process that was left running");
  return recovered;
}

export const PERSISTENCE: readonly Check[] = [
  {
    capability: "persistence",
    name: "finds a process again after a restart, until it is gone",
    async run(subject) {
      const first = await subject.start(IDLE);
      const second = await restart(subject, first);
      expectThat(!second.exit, "the process ended with the plugin");
      const listed = await subject.backend.list?.();
      expectThat(listed?.some(({ id }) => id === first.id) ?? true, "list() does not have the process");

      await subject.inTime("stop()", second.process.stop());
      await second.ends();
      const handle = await subject.leave(second);
      await subject.open();
      const third = await subject.recover(handle, second.offset);
      await third?.until("recover() to say that a stopped process is gone, or has ended", () => third.exit);
    },
  },
  {
    capability: "persistence",
    needs: ["terminal_streaming"],
    name: "goes on where it was: each byte once, or a gap that says otherwise",
    async run(subject) {
      const first = await subject.start(COUNTER);
      await first.shows(/<3>/);
      first.process.ack?.(first.offset);
      const second = await restart(subject, first);
      await second.until("more output", () => numbersIn(second.output.toString()).length >= 5 || undefined);

      const before = numbersIn(first.output.toString());
      const all = numbersIn(`${first.output}${second.gaps > 0 ? "\n" : ""}${second.output}`);
      expectThat(
        all.every((number, index) => number > (all[index - 1] ?? 0)),
        `output was repeated, or the program restarted: ${before} then ${all.slice(before.length)}`,
      );
      expectThat(second.gaps > 0 || all.at(-1) === all.length, "output was lost, and no gap was reported");
    },
  },
  {
    capability: "persistence",
    needs: ["interactive", "exit_status"],
    name: "takes input after a restart, and gives the exit code",
    async run(subject) {
      const run = await restart(subject, await subject.start('read -r code; exit "$code"'));
      await run.write("42\n");
      const exit = await run.ends();
      expectThat(exit.code === 42, `\`exit 42\` was reported as ${JSON.stringify(exit)}`);
    },
  },
];
