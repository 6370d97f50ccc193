import { RISK_LEVELS, type Risk, type RiskLevel } from "../../api/risk.js";

/** One thing that a command does. The reason reads on from the program's name: "deletes src". */
export interface Finding {
  readonly level: RiskLevel;
  readonly reason: string;
}

const at =
  (level: RiskLevel) =>
  (reason: string): Finding => ({ level, reason });

/** A finding that can be undone. */
export const moderate = at("moderate");
/** A finding that loses work, reaches past the workspace, or cannot be read. */
export const high = at("high");
/** A finding that can wreck the machine. */
export const dangerous = at("dangerous");

/** The finding for a download that is run unread. */
export const RUNS_FETCHED = dangerous("runs code straight from the network");

/** The reason for publishing or withdrawing a package or an image. */
export const PUBLISHES = "changes what a registry offers";

/** The reason for reconfiguring the machine. */
export const CHANGES_SETTINGS = "changes the system's settings";

/** The reason for adding or removing packages, which weighs less in a container. */
export const INSTALLS = "changes the software on the machine";

/** A level's place in `RISK_LEVELS`, for comparing. */
export const rankOf = (level: RiskLevel): number => RISK_LEVELS.indexOf(level);

const MAX_REASONS = 8;

/** The worst level among the findings, with their reasons, the gravest first. */
export function riskOf(findings: readonly Finding[]): Risk {
  const sorted = findings.toSorted((a, b) => rankOf(b.level) - rankOf(a.level));
  return {
    level: sorted[0]?.level ?? "safe",
    reasons: [...new Set(sorted.map(({ reason }) => reason))].slice(0, MAX_REASONS),
  };
}
