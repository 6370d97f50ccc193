import { AgentdError } from "../api/errors.js";
import { type Caller, hasRole, type Role } from "../api/roles.js";
import type { SessionInfo } from "../api/session.js";
import type { TokenInfo } from "../api/token.js";

/** A caller, with the scope of its token. */
export interface Principal extends Caller, Pick<TokenInfo, "sessions" | "backends" | "profiles"> {
  /** Its token is a share link's, so it may be anybody. */
  readonly isGuest: boolean;
  /** Aborted when the token is revoked, expires, or its session ends. */
  readonly ended: AbortSignal;
}

/** What is stored of who asked for something. */
export type Actor = Pick<Principal, "id" | "name" | "role">;

export function actorOf({ id, name, role }: Actor): Actor {
  return { id, name, role };
}

export function unauthorized(): AgentdError {
  return new AgentdError("unauthorized", "the token is missing, wrong, expired or revoked", {
    hint: "Send `Authorization: Bearer TOKEN`. The owner's is AGENTD_TOKEN if the daemon was given one, else the file `token` in its state folder.",
  });
}

/** Throws a 401 or 403 unless there is a caller with at least this role. */
export function authorise(caller: Principal | undefined, needed: Role): Principal {
  if (!caller || caller.ended.aborted) throw unauthorized();
  if (hasRole(caller.role, needed)) return caller;
  throw new AgentdError("forbidden", `this needs the ${needed} role, and the token has ${caller.role}`);
}

const agents = new WeakMap<Principal, Principal>();

/** The same caller, acting through an agent: it reaches its own `shared` sessions, under policy. */
export function asAgent(caller: Principal): Principal {
  if (authorise(caller, "agent").role === "agent") return caller;
  const agent =
    agents.get(caller) ?? Object.freeze({ ...caller, role: "agent", name: `${caller.name}'s agent` });
  agents.set(caller, agent);
  return agent;
}

/** Whether a session exists at all for this caller. */
export function reaches(
  { id, role, sessions, backends }: Principal,
  session: Pick<SessionInfo, "id" | "audience" | "backend" | "lineage">,
): boolean {
  if (role === "agent" && session.audience === "people") return false;
  if (sessions?.includes(session.id) || session.lineage.includes(id)) return true;
  return sessions === null && (backends?.includes(session.backend) ?? true);
}

/** Whether a caller reaches every session, whatever it is. */
export function reachesAll({ role, sessions, backends }: Principal): boolean {
  return role !== "agent" && sessions === null && backends === null;
}

/** Throws unless the token's scope lets it start a session on this backend. */
export function authoriseStart({ backends }: Principal, backend: string): void {
  if (backends && !backends.includes(backend)) {
    throw new AgentdError("forbidden", `this token may not use the backend "${backend}"`, {
      hint: `It may use: ${backends.join(", ") || "none"}.`,
    });
  }
}
