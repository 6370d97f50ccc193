/** Its value tells this instance's pods from those of any other that shares the namespace. */
export const OWNER_LABEL = "agentd/owner";
export const SESSION_LABEL = "agentd/session";

/** The name of a session's pod, and of its Secret and NetworkPolicy. */
export const nameOf = (session: string): string => `agentd-${session}`;

export function labelsOf(owner: string, session: string): Record<string, string> {
  return { "app.kubernetes.io/managed-by": "agentd", [OWNER_LABEL]: owner, [SESSION_LABEL]: session };
}
