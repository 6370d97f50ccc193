import { OUTER_TERMINAL_VARIABLES } from "../../../config/built-ins.js";
import type { Environment } from "../../../config/folders.js";
import { PLATFORM } from "../../plugin/local/platform.js";
import type { VariableChanges } from "../../plugin/prepare.js";

export type Variables = Readonly<Record<string, string>>;

/** These belong to the daemon or session that the caller runs in, or to the caller's shell. */
const NOT_INHERITED =
  /^(AGENTD_(TOKEN|TOKEN_FILE|URL|SESSION)|PWD|OLDPWD|_|NOTIFY_SOCKET|INVOCATION_ID|JOURNAL_STREAM)$/;

/** Every session's terminal is agentd's. */
export const TERMINAL: Variables = { TERM: "xterm-256color", COLORTERM: "truecolor" };

/** What a local session takes over from its caller or the daemon. */
export function inheritedFrom(source: Environment, isSecret: (value: string) => boolean): Variables {
  const kept = Object.entries(source).filter(
    (pair): pair is [string, string] =>
      pair[1] !== undefined &&
      !NOT_INHERITED.test(pair[0]) &&
      !OUTER_TERMINAL_VARIABLES.test(pair[0]) &&
      !isSecret(pair[1]),
  );
  const env = Object.fromEntries(kept);
  // A service manager gives no locale, and programs then mangle all text beyond ASCII.
  return env.LC_ALL || env.LC_CTYPE || env.LANG ? env : { ...env, LANG: PLATFORM.utf8Locale };
}

/** Each layer over those before it. The result is a frozen copy, so that nobody who is shown it can change another's. */
export function layered(...layers: readonly (VariableChanges | undefined)[]): Variables {
  const merged = new Map(layers.flatMap((layer) => Object.entries(layer ?? {})));
  return Object.freeze(
    Object.fromEntries([...merged].filter((pair): pair is [string, string] => typeof pair[1] === "string")),
  );
}
