import { connect } from "../connect.js";
import { printError } from "../output.js";

/** One session's failure does not spare the others. */
export async function kill(
  ids: string[],
  { signal, rm }: { signal?: string; rm?: boolean },
): Promise<number> {
  const { sessions } = connect();
  const results = await Promise.allSettled(
    ids.map((id) => {
      if (signal !== undefined) return sessions.signal(id, signal);
      return rm ? sessions.delete(id) : sessions.stop(id);
    }),
  );
  const failures = results.filter((result) => result.status === "rejected");
  for (const { reason } of failures) printError(reason);
  return failures.length > 0 ? 1 : 0;
}
