import { join } from "node:path";
import { quoted } from "agentd/plugin";

/** The file in a session's folder that its hooks append to. */
export function spoolPath(folder: string): string {
  return join(folder, "hooks.jsonl");
}

/**
 * A hook's command: it appends the JSON on its input to the spool as one line, prints nothing and never fails.
 * `dd` gathers up to 16 MiB into one write, so that hooks which run at once do not mix their lines.
 * BSD's `tr` stops at a byte that is not valid in its locale.
 */
export function spoolCommand(folder: string): string {
  const script = `exec 2>/dev/null; { LC_ALL=C tr -d "\\r\\n"; echo; } | dd ibs=65536 obs=16777216 >>"$0"; exit 0`;
  return `/bin/sh -c ${quoted(script)} ${quoted(spoolPath(folder))}`;
}
