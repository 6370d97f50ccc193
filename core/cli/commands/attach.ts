import { AgentdError } from "../../api/errors.js";
import type { Client, SessionInfo } from "../../client/index.js";
import { DetachKey } from "../attach/detach-key.js";
import { view } from "../attach/view.js";
import { connect } from "../connect.js";
import { referTo } from "../output.js";

async function onlyLiveSession(client: Client): Promise<SessionInfo> {
  const live = (await client.sessions.list()).filter(({ exit }) => !exit);
  if (live[0] && live.length === 1) return live[0];
  if (live.length === 0)
    throw new AgentdError("not_found", "no session is running", { hint: "`agentd run` starts one." });
  throw new AgentdError("invalid_request", "several sessions are running", {
    hint: `Name one: ${live.map(referTo).join(", ")}.`,
  });
}

export async function attach(
  id: string | undefined,
  options: { readonly?: boolean; detachKey: string },
): Promise<number> {
  const detachKey = new DetachKey(options.detachKey);
  const client = connect();
  const session = id === undefined ? await onlyLiveSession(client) : await client.sessions.get(id);
  return view(client, session, { readonly: options.readonly, detachKey });
}
