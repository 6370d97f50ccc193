import type { SecurityLevel } from "agentd/client";

/** What each level does with an agent's command, from the loosest on. */
export const LEVELS: readonly { level: SecurityLevel; label: string; meaning: string }[] = [
  {
    level: "standard",
    label: "Standard",
    meaning: "Safe and moderate commands run. High and dangerous ones ask you.",
  },
  {
    level: "elevated",
    label: "Elevated",
    meaning: "Safe commands run. Moderate and high ones ask you. Dangerous ones are denied.",
  },
  {
    level: "restricted",
    label: "Restricted",
    meaning: "Safe commands run. Moderate ones ask you. High and dangerous ones are denied.",
  },
];
