import { requireCapability } from "../../api/capabilities.js";
import { within } from "../../api/deadline.js";
import { AgentdError } from "../../api/errors.js";
import type { Client, Exit, SessionInfo } from "../../client/index.js";
import { statusOf } from "../exit-status.js";
import { note, referTo, warn, warningsGiven } from "../output.js";
import type { DetachKey } from "./detach-key.js";
import { viewThroughPipes } from "./piped-view.js";
import { viewInTerminal } from "./terminal-view.js";

const OFFER_MS = 1000;

/** The session ended; or this viewer left, perhaps because of a signal. */
export type Outcome = { ending: Exit } | { ending?: undefined; signal?: number };

export interface ViewOptions {
  readonly readonly?: boolean;
  readonly detachKey: DetachKey;
  /** This command started the session. */
  readonly isNew?: boolean;
}

/** The session may have been deleted, or this viewer's token have ended with it. */
async function offerResume(client: Client, { id }: SessionInfo): Promise<void> {
  const [ended] = await Promise.allSettled([within(OFFER_MS, client.sessions.get(id), () => undefined)]);
  if (ended.status === "fulfilled" && ended.value?.conversation_id)
    note(`to continue the conversation: agentd resume ${id}`);
}

/** Attaches to a session, and gives the status to exit with. */
export async function view(client: Client, session: SessionInfo, options: ViewOptions): Promise<number> {
  const name = referTo(session);
  requireCapability(session, "terminal_streaming", "stream a terminal");
  if (session.id === process.env.AGENTD_SESSION) {
    throw new AgentdError("invalid_request", `this terminal is session ${name}, which cannot show itself`);
  }
  if (!session.capabilities.interactive)
    note(`backend "${session.backend}" takes no input, so this only watches`);
  const readonly = Boolean(options.readonly) || !session.capabilities.interactive;

  const isTerminal = process.stdin.isTTY && process.stdout.isTTY;
  const outcome = isTerminal
    ? await viewInTerminal(client, session, readonly, options.detachKey)
    : await viewThroughPipes(client, session, readonly, Boolean(options.isNew));

  if (isTerminal && !outcome.ending) process.stdout.write("\r\n\x1b[J");
  // They went into the terminal's history when the session took the screen.
  if (isTerminal) for (const warning of warningsGiven()) warn(warning);
  if (outcome.ending) {
    if (outcome.ending.reason) note(`session ${name} ended: ${outcome.ending.reason}`);
    if (session.agent !== null && isTerminal) await offerResume(client, session);
    return statusOf(outcome.ending);
  }
  note(`detached; it keeps running. To go back: agentd attach ${name}`);
  return outcome.signal ? 128 + outcome.signal : 0;
}
