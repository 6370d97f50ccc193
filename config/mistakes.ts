import { AgentdError } from "../core/api/errors.js";
import { describeMistake, type Mistake } from "../core/api/validation.js";

/** A mistake with the flag, variable or file that holds it. */
export interface SourcedMistake extends Mistake {
  readonly source: string;
}

function describe(mistake: SourcedMistake): string {
  const { path, message, source } = mistake;
  if (path.length > 0) return `${source}: ${describeMistake(mistake)}`;
  return message.includes(source) ? message : `${message} (from ${source})`;
}

/** One error that reports every mistake. */
export function configError(mistakes: readonly SourcedMistake[]): AgentdError {
  const [only] = mistakes;
  if (only && mistakes.length === 1)
    return new AgentdError("invalid_config", describe(only), { hint: only.hint });
  const lines = mistakes.map(
    (mistake) => `\n  ${describe(mistake)}${mistake.hint ? `\n    ${mistake.hint}` : ""}`,
  );
  return new AgentdError("invalid_config", `the config has ${mistakes.length} mistakes${lines.join("")}`);
}
