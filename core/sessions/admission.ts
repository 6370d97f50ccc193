import { type Principal, reaches } from "../access/principal.js";
import { AgentdError } from "../api/errors.js";
import type { Sessions } from "./sessions.js";

/** Throws unless there is room for another session, and its name is free. */
export function admit(name: string | undefined, caller: Principal, sessions: Sessions, most: number): void {
  const holder = name === undefined ? undefined : sessions.holderOf(name);
  if (holder && !reaches(caller, holder.record))
    throw new AgentdError("name_taken", `the name ${JSON.stringify(name)} is not free`, {
      hint: "Choose another.",
    });
  if (holder) {
    throw new AgentdError(
      "name_taken",
      `the name ${JSON.stringify(name)} belongs to the live session ${holder.id}`,
      {
        hint: `Choose another, join that one with \`agentd attach ${holder.id}\`, or end it with \`agentd kill ${holder.id}\`.`,
      },
    );
  }
  if (sessions.liveCount >= most) {
    throw new AgentdError("too_many_sessions", `the limit of ${most} live sessions is reached`, {
      hint: "End some with `agentd kill`, or raise limits.sessions in the config.",
    });
  }
}
