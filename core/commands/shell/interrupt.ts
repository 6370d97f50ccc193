import { within } from "../../api/deadline.js";
import { abandonAtPrompt } from "./lost-end.js";
import type { Run } from "./run.js";
import type { Shell } from "./shell.js";

type Step = "interrupt" | "kill" | "suspend";

/** A program gets two Ctrl-Cs and two seconds to clean up. The rest is repeated for each job that follows it. */
// biome-ignore format: a table
const STEPS: readonly (readonly [Step, thenWaitMs: number])[] = [
  ["interrupt", 1000], ["interrupt", 1000],
  ["kill", 400], ["suspend", 400], ["kill", 400], ["suspend", 400], ["kill", 400], ["suspend", 1000],
];

/** After these, the shell may be back at its prompt without having reported the end. */
const STEPS_TO_FIRST_KILL = 3;

async function take(step: Step, { prompt, channel }: Shell, run: Run): Promise<void> {
  const job = step === "suspend" ? undefined : await prompt.foreground();
  if (run.phase !== "running") return;
  if (step === "kill" && run.force === "none") run.force = "killed";
  await job?.interrupt(run.listener.shellPid, step === "kill");
  if (step === "suspend") run.force = "suspended";
  const key = { interrupt: "\x03", kill: job ? "" : "\x1c", suspend: "\x1a" }[step];
  // A program that reads nothing may have input queued before this, so the write is not waited for.
  if (key) void Promise.allSettled([channel.type(key)]);
}

/** Stops a command, ever more forcefully, and never its shell. Gives whether it has ended. */
export async function interrupt(shell: Shell, run: Run): Promise<boolean> {
  for (const [index, [step, waitMs]] of STEPS.entries()) {
    if (index === STEPS_TO_FIRST_KILL) abandonAtPrompt(shell, run, "the shell gave no exit code");
    // A backend that is out of reach now may be back for the next step.
    await Promise.allSettled([take(step, shell, run)]);
    if (await within(waitMs, run.ended, () => undefined)) return true;
  }
  return false;
}
