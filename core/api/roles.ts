/** The roles that a token can have. */
export const ROLES = ["owner", "operator", "agent", "viewer"] as const;

/** What a token may do. */
export type Role = (typeof ROLES)[number];

/** Who made a request. */
export interface Caller {
  readonly name: string;
  readonly role: Role;
}

/** Whether `role` is `needed`, or above it. */
export function hasRole(role: Role, needed: Role): boolean {
  return ROLES.indexOf(role) <= ROLES.indexOf(needed);
}
