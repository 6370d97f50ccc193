import { constants } from "node:os";
import type { Exit, Size } from "agentd/plugin";

/** The pane in which a session's keeper runs. Any other is a person's own split. */
export interface Pane extends Size {
  readonly keeperPid: number;
  /** The keeper's own end, if it died without reporting the program's. It then ends the way the program did. */
  readonly death: Exit | undefined;
}

/** The keeper's is the first pane of its server. */
export const PANE = "%0";

export const LIST_PANES = [
  "list-panes",
  "-a",
  "-F",
  "#{pane_id} #{pane_pid} #{pane_width} #{pane_height} #{pane_dead} #{pane_dead_status} #{pane_dead_signal}",
];

/** A control client is not told of a pane's death, so it has tmux look every second. */
export const WATCH_FOR_DEATH = ["refresh-client", "-B", "deaths::#{W:#{P:#{pane_dead}}}"];

/** tmux gives a signal as a number on Linux, and as a short name elsewhere. */
function signalNamed(text: string): string {
  return (
    Object.entries(constants.signals).find(([, number]) => `${number}` === text)?.[0] ??
    `SIG${text.toUpperCase()}`
  );
}

/** Reads the reply to `LIST_PANES`. Undefined if the keeper's pane is gone. */
export function paneIn(lines: readonly (string | Buffer)[]): Pane | undefined {
  const fields = lines.map((line) => String(line).split(" ")).find(([id]) => id === PANE);
  if (!fields) return undefined;
  const [, pid, cols, rows, dead, code, signal] = fields;
  const death = { code: code ? Number(code) : null, signal: signal ? signalNamed(signal) : null };
  return {
    keeperPid: Number(pid),
    cols: Number(cols),
    rows: Number(rows),
    death: dead === "1" ? death : undefined,
  };
}
