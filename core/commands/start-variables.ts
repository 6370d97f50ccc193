import type { SecurityLevel } from "../api/risk.js";
import { quoted } from "../api/shell-quoting.js";
import type { Judgement, Policy } from "./policy.js";

export interface HeldVariable {
  readonly name: string;
  /** As a shell would set it. It is code rather than a secret, so an approval may show it. */
  readonly text: string;
  readonly judgement: Judgement;
}

/** Every caller has these, and a new session gets its own. An approval must not show a token. */
const EACH_SESSIONS_OWN = ["AGENTD_SESSION", "AGENTD_TOKEN"];

function shellTextOf(name: string, value: string): string | undefined {
  const [, exported] = /^BASH_FUNC_(.+?)(?:%%|\(\))$/.exec(name) ?? [];
  if (exported) return `${exported}${value};`;
  return /^[A-Za-z_]\w*$/.test(name) && !EACH_SESSIONS_OWN.includes(name)
    ? `${name}=${quoted(value)}`
    : undefined;
}

/** The variables that policy would not let an agent set unasked, since one such as PROMPT_COMMAND is a command too. */
export async function heldVariables(
  variables: Readonly<Record<string, string | null>> = {},
  level: SecurityLevel,
  policy: Policy,
): Promise<HeldVariable[]> {
  const held: HeldVariable[] = [];
  for (const [name, value] of Object.entries(variables)) {
    const text = value === null || value === process.env[name] ? undefined : shellTextOf(name, value);
    if (text === undefined) continue;
    const judgement = await policy.judge(text.endsWith(";") ? text : `export ${text}`, level, {});
    if (judgement.action !== "run") held.push({ name, text, judgement });
  }
  return held;
}
