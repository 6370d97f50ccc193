/** The roles that a token can have. */
export const ROLES = ["owner", "operator", "agent", "viewer"] as const;

/** What a token may do. */
export type Role = (typeof ROLES)[number];

/** Who made a request. */
export interface Caller {
  /** Its token's id. */
  readonly id: string;
  readonly name: string;
  readonly role: Role;
}

/** Whether `role` is `needed`, or above it. A role from a later release counts for nothing. */
export function hasRole(role: Role, needed: Role): boolean {
  return ROLES.slice(0, ROLES.indexOf(needed) + 1).includes(role);
}

/** With the value `agent`, this header makes a person's token act in the agent role. */
export const ROLE_HEADER = "agentd-role";
