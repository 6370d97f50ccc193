import { AgentdError } from "../api/errors.js";
import type { Client, SessionInfo } from "../client/index.js";
import { note, print, printableLines } from "./output.js";

const PROGRESS_MS = 250;

/** Shows a start's progress and its set-up's output, and throws if the start then fails. The screen has that output too. */
export async function untilStarted(
  client: Client,
  created: SessionInfo,
  isScreenPrinted: boolean,
): Promise<SessionInfo> {
  let session = created;
  let after = 0;
  async function printSetup(): Promise<void> {
    const { entries } = await client.sessions.log(created.id, { kind: "setup", after, limit: 10_000 });
    for (const { text } of entries) print(printableLines(text), process.stderr);
    after = entries.at(-1)?.seq ?? after;
  }
  for (let shown: string | undefined; session.state === "starting"; ) {
    const progress = session.reason ?? "starting";
    if (progress !== shown) note(progress);
    shown = progress;
    if (!isScreenPrinted) await printSetup();
    ({ session } = await client.sessions.wait(session.id, { exit: true, timeout_ms: PROGRESS_MS }));
  }
  const { exit, reason } = session;
  const failure = created !== session && exit?.code === null && exit.signal === null && reason;
  const mayHaveSetup = created !== session || Object.keys(session.with).length > 0;
  if (failure || (mayHaveSetup && !isScreenPrinted)) await printSetup();
  if (failure) throw new AgentdError("backend_unavailable", failure);
  return session;
}
