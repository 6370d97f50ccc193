/** The thread that runs callers' regular expressions, each under a time limit. */

import { createContext, Script } from "node:vm";
import { parentPort } from "node:worker_threads";

export interface RegexJob {
  readonly id: number;
  readonly regex: RegExp;
  readonly text: string;
  readonly timeout: number;
}

/** `matched` is undefined if the time or the stack ran out. */
export interface RegexVerdict {
  readonly id: number;
  readonly matched: boolean | undefined;
}

/** The limit is on the clock, and a busy machine may give a harmless run no processor time. */
const MOST_RUNS = 2;

const script = new Script("regex.test(text)");
const context = createContext();

function test(job: RegexJob, runs = MOST_RUNS): boolean | undefined {
  const { regex, text, timeout } = job;
  try {
    return script.runInContext(Object.assign(context, { regex, text }), { timeout });
  } catch (error) {
    // The error comes from another context, so it is no `Error` of this one.
    if (Object(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT")
      return runs > 1 ? test(job, runs - 1) : undefined;
    if (/^(Range|Syntax)Error/.test(String(error))) return undefined;
    throw error;
  }
}

parentPort?.on("message", (job: RegexJob) => {
  parentPort?.postMessage({ id: job.id, matched: test(job) } satisfies RegexVerdict);
});
