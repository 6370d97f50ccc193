import type { Identity } from "agentd/client";
import { sessions } from "../state/store.js";
import { titleOf } from "../ui/format.js";

const MOST_NAMED = 3;

function listed(noun: string, names: readonly string[] | null): string[] {
  if (names === null) return [];
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return [`${noun}: ${names.slice(0, MOST_NAMED).join(", ") || "none"}${more}`];
}

/** What a token is narrowed to, in a phrase for each scope that it has. */
export function scopeOf({ sessions: ids, backends, profiles }: Identity): string[] {
  const titles = ids?.map((id) => {
    const session = sessions.value.get(id);
    return session ? titleOf(session) : id;
  });
  return [
    ...(titles?.length === 0 ? ["only the sessions that it starts"] : listed("sessions", titles ?? null)),
    ...listed("backends", backends),
    ...listed("profiles", profiles),
  ];
}
