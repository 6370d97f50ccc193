/** How much harm a command can do, least first. */
export const RISK_LEVELS = ["safe", "moderate", "high", "dangerous"] as const;

/** How closely an agent is held in a session, loosest first. */
export const SECURITY_LEVELS = ["standard", "elevated", "restricted"] as const;

/** What a coding agent can be doing. */
export const ACTIVITIES = ["working", "idle", "needs_input"] as const;
