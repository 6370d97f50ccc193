import type { SessionInfo } from "agentd/client";
import { clip, nextCall, paragraphs, withReason } from "./wording.js";

const PAGE_SESSIONS = 20;
const FIELD_BYTES = 80;

function titleOf({ id, name }: SessionInfo): string {
  return name === null ? id : `${id} (${clip(JSON.stringify(name), FIELD_BYTES)})`;
}

function stateOf({ state, exit }: SessionInfo): string {
  if (state !== "exited") return `is ${state}`;
  if (exit?.signal) return `has exited, on ${exit.signal}`;
  return typeof exit?.code === "number" ? `has exited, with code ${exit.code}` : "has exited";
}

const ACTIVITIES = { working: "is working", idle: "is idle", needs_input: "needs a person" };

function agentOf({ agent, mode, activity, state }: SessionInfo): string | undefined {
  if (agent === null) return undefined;
  const doing = activity && state !== "exited" ? ` ${ACTIVITIES[activity]}` : "";
  return `agent ${agent} (${mode} mode)${doing}`;
}

function nextStep(info: SessionInfo): string | undefined {
  const { id: session, state, control, controlled_by, activity } = info;
  if (state === "exited") return "Its screen can still be read. For more work, use start_session.";
  if (state === "starting") return `Wait for it with ${nextCall("wait", { session, started: true })}.`;
  if (state === "disconnected") return "agentd is reconnecting to it. Try again shortly.";
  if (control === "agent" && activity === "needs_input") {
    const answered = nextCall("wait", { session, activity: ["working", "idle"] });
    return `You cannot answer for them. Tell the user, who can use \`agentd attach ${session}\`, and wait with ${answered}.`;
  }
  if (control === "agent") return undefined;
  const handBack = nextCall("wait", { session, control: "agent" });
  return `A person (${controlled_by}) has control, so you can only read it. Wait for the hand-back with ${handBack}.`;
}

/** A session's state, and what to do if it cannot be used now. */
export function reportSession(session: SessionInfo): string {
  const headline = withReason(`Session ${titleOf(session)} ${stateOf(session)}.`, session.reason);
  const warnings = session.warnings.map((warning) => `Warning: ${clip(warning)}`);
  const agent = session.state !== "exited" && agentOf(session);
  const doing = agent && withReason(`Its ${agent}.`, session.activity_reason);
  return [headline, doing, ...warnings, nextStep(session)].filter(Boolean).join("\n");
}

/** As `reportSession`, and nothing for a session that an agent can use. */
export function reportObstacle(session: SessionInfo): string | undefined {
  return nextStep(session) && reportSession(session);
}

function rowOf(session: SessionInfo): string {
  const { command, cwd, backend, control } = session;
  const facts = [
    `${titleOf(session)} ${stateOf(session)}`,
    agentOf(session),
    control === "user" && "a person has control",
    command.length > 0 && `command ${clip(JSON.stringify(command), FIELD_BYTES)}`,
    cwd !== null && `started in ${clip(JSON.stringify(cwd), FIELD_BYTES)}`,
    `backend ${backend}`,
  ];
  return `- ${facts.filter(Boolean).join("; ")}`;
}

/** One page of sessions, newest first. */
export function reportSessions(
  all: readonly SessionInfo[],
  { include_exited, skip }: { include_exited: boolean; skip: number },
): string {
  const listed = all
    .filter(({ state }) => include_exited || state !== "exited")
    .sort((a, b) => b.created_at.localeCompare(a.created_at));
  const end = skip + PAGE_SESSIONS;
  return paragraphs(
    listed.slice(skip, end).map(rowOf).join("\n") || "No sessions to list. start_session starts one.",
    listed.length > end &&
      `${listed.length - end} more: ${nextCall("list_sessions", { include_exited, skip: end })}.`,
    listed.length < all.length &&
      `${all.length - listed.length} exited: ${nextCall("list_sessions", { include_exited: true })}.`,
  );
}
