import { listProcesses } from "../../plugin/local/process-tree.js";
import { type Check, expectThat, IDLE, NotApplicable, requireVisible } from "../check.js";

const AWKWARD = [
  "a b",
  "it's",
  '"q"',
  "x;",
  ";",
  "#{x}",
  "$HOME",
  "`id`",
  "two\nlines",
  "🎉",
  "",
  "back\\slash",
];
const hexOf = (text: string): string => Buffer.from(text).toString("hex");

export const BASICS: readonly Check[] = [
  {
    name: "reports a program's end",
    async run(subject) {
      await (await subject.start("exit 0")).ends();
    },
  },
  {
    name: "stops a running program, and takes a second stop",
    async run(subject) {
      const run = await subject.start(IDLE);
      await subject.inTime("stop()", run.process.stop());
      await run.ends();
      await subject.inTime("a second stop()", run.process.stop());
    },
  },
  {
    name: "stops a program's children with it",
    needs: ["terminal_streaming"],
    async run(subject) {
      if (!subject.backend.local) throw new NotApplicable("its processes are not on this machine");
      const run = await subject.start(`set -m; nohup sleep 120 >/dev/null 2>&1 & ${IDLE}`);
      await run.shows(/ready/);
      await subject.inTime("stop()", run.process.stop());
      await run.until(
        "its children to end",
        async () => (await listProcesses({ session: run.id })).length === 0 || undefined,
      );
    },
  },
  {
    name: "passes arguments and variables unchanged",
    async run(subject) {
      const script = `for word in "$@" "$AWKWARD"; do printf '<%s>\\n' "$(printf %s "$word" | od -An -v -tx1 | tr -d ' \\n')"; done; ${IDLE}`;
      const value = AWKWARD.slice(0, 10).join("").slice(-24);
      const run = await subject.start("", {
        command: ["sh", "-c", script, "sh", ...AWKWARD],
        env: { AWKWARD: value },
      });
      requireVisible(subject, run);
      const { input } = await run.shows(/ready/);
      const received = [...input.matchAll(/<([\da-f]*)>/g)].map(([, hex]) => hex);
      const wrong = [...AWKWARD, value].find((word, index) => received[index] !== hexOf(word));
      expectThat(wrong === undefined, `${JSON.stringify(wrong)} did not arrive as it was sent`);
    },
  },
  {
    name: "starts at the given size, and resizes",
    async run(subject) {
      const run = await subject.start("while :; do stty size; sleep 0.1; done", { cols: 93, rows: 31 });
      requireVisible(subject, run);
      if (!run.process.resize) throw new NotApplicable("its process has no resize()");
      await run.shows(/31 93/);
      await run.process.resize(61, 17);
      await run.shows(/17 61/);
    },
  },
  {
    name: "delivers a signal",
    async run(subject) {
      const run = await subject.start(
        `trap 'echo "got $((6 * 7))"' USR1; ${IDLE.replace("sleep 1", "sleep 0.1")}`,
      );
      requireVisible(subject, run);
      if (!run.process.signal) throw new NotApplicable("its process has no signal()");
      await run.shows(/ready/);
      await run.process.signal("SIGUSR1");
      await run.shows(/got 42/);
    },
  },
  {
    capability: "exit_status",
    name: "gives the exit code",
    async run(subject) {
      for (const code of [0, 7, 255]) {
        const exit = await (await subject.start(`exit ${code}`)).ends();
        expectThat(
          exit.code === code && !exit.signal,
          `\`exit ${code}\` was reported as ${JSON.stringify(exit)}`,
        );
      }
    },
  },
  {
    capability: "exit_status",
    name: "gives the signal that ended a program",
    async run(subject) {
      const exit = await (await subject.start("kill -KILL $$; sleep 60")).ends();
      // Container engines only know the code that a shell would give.
      expectThat(
        exit.signal === "SIGKILL" || exit.code === 137,
        `SIGKILL was reported as ${JSON.stringify(exit)}`,
      );
    },
  },
  {
    capability: "health_check",
    name: "is healthy while the program runs, and not after",
    async run(subject) {
      const run = await subject.start(IDLE);
      const health = async (): Promise<string | undefined> =>
        (await subject.inTime("health()", run.process.health?.()))?.status;
      await run.until('health() to say "healthy"', async () => (await health()) === "healthy" || undefined);
      await subject.inTime("stop()", run.process.stop());
      await run.ends();
      expectThat((await health()) !== "healthy", 'health() says "healthy" of a program that has ended');
    },
  },
];
