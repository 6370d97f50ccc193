import { computed, signal } from "@preact/signals";
import {
  type Approval,
  type DaemonEvent,
  type DaemonInfo,
  hasRole,
  type Identity,
  type PluginInfo,
  type Role,
  type SessionInfo,
} from "agentd/client";

/** `loading` only before the first answer. While `offline`, the rest is as it last was. */
export const status = signal<"loading" | "online" | "offline" | "signed_out">("loading");
/** Grows each time that the console has connected. What is not kept here should be loaded again then. */
export const connections = signal(0);

export const me = signal<Identity | undefined>(undefined);
/** A share link is told nothing of it. */
export const daemon = signal<DaemonInfo | undefined>(undefined);
export const plugins = signal<readonly PluginInfo[]>([]);
/** By id, oldest first. */
export const sessions = signal<ReadonlyMap<string, SessionInfo>>(new Map());
/** Those that are pending, oldest first. */
export const approvals = signal<readonly Approval[]>([]);

/** The ids of the sessions that wait for a person. */
export const needy = computed((): ReadonlySet<string> => {
  const blocked = [...sessions.value.values()].filter(({ activity }) => activity === "needs_input");
  return new Set([...blocked.map(({ id }) => id), ...approvals.value.map(({ session_id }) => session_id)]);
});

/** The session that a link names, by its id or its name. */
export function sessionCalled(called: string): SessionInfo | undefined {
  return sessions.value.get(called) ?? [...sessions.value.values()].findLast(({ name }) => name === called);
}

export function may(role: Role): boolean {
  return me.value !== undefined && hasRole(me.value.role, role);
}

const listeners = new Set<(event: DaemonEvent) => void>();

/** Calls `listener` with each event, once the store has it, until the returned function is called. */
export function onEvent(listener: (event: DaemonEvent) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** For a session that a call has just given, and whose event may still be on its way. */
export function remember(session: SessionInfo): void {
  if (!sessions.value.has(session.id)) sessions.value = new Map(sessions.value).set(session.id, session);
}

export function applyEvents(events: readonly DaemonEvent[]): void {
  let changed: Map<string, SessionInfo> | undefined;
  for (const { type, session, approval } of events) {
    if (session) {
      changed ??= new Map(sessions.value);
      if (type === "session.deleted") changed.delete(session.id);
      else changed.set(session.id, session);
    }
    if (approval) {
      const others = approvals.value.filter(({ id }) => id !== approval.id);
      approvals.value = approval.state === "pending" ? [...others, approval] : others;
    }
  }
  if (changed) sessions.value = changed;
  for (const event of events) for (const listener of listeners) listener(event);
}
