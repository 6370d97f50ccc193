import { connect } from "../connect.js";
import { printError } from "../output.js";
import { withProgress } from "../progress.js";

/** One session's failure does not spare the others. */
export async function kill(
  ids: string[],
  { signal, rm }: { signal?: string; rm?: boolean },
): Promise<number> {
  const { sessions } = connect();
  function end(id: string): Promise<unknown> {
    if (signal !== undefined) return sessions.signal(id, signal);
    return rm ? sessions.delete(id) : sessions.stop(id);
  }
  const doing = `${signal === undefined ? "ending" : "signalling"} ${ids.join(", ")}`;
  const results = await withProgress(doing, () => Promise.allSettled(ids.map(end)));
  const failures = results.filter((result) => result.status === "rejected");
  for (const { reason } of failures) printError(reason);
  return failures.length > 0 ? 1 : 0;
}
