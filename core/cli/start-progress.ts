import { AgentdError } from "../api/errors.js";
import type { Client, SessionInfo } from "../client/index.js";
import { note, printable } from "./output.js";

const PROGRESS_MS = 250;

/** Shows a start's progress and its set-up's output, and throws if the start then fails. */
export async function untilStarted(client: Client, created: SessionInfo): Promise<SessionInfo> {
  let session = created;
  let after = 0;
  async function printSetup(): Promise<void> {
    const { entries } = await client.sessions.log(created.id, { kind: "setup", after, limit: 10_000 });
    for (const { text } of entries) process.stderr.write(`${text.replace(/[^\n\t]+/g, printable)}\n`);
    after = entries.at(-1)?.seq ?? after;
  }
  for (let shown: string | undefined; session.state === "starting"; ) {
    const progress = session.reason ?? "starting";
    if (progress !== shown) note(progress);
    shown = progress;
    await printSetup();
    ({ session } = await client.sessions.wait(session.id, { exit: true, timeout_ms: PROGRESS_MS }));
  }
  if (created !== session || Object.keys(session.with).length > 0) await printSetup();
  const { exit, reason } = session;
  if (created !== session && reason && exit?.code === null && exit.signal === null)
    throw new AgentdError("backend_unavailable", reason);
  return session;
}
