import type { TmuxServer } from "./server.js";

/** The pane in which a session's keeper runs. Other panes are people's own splits. */
export interface Pane {
  readonly session: string;
  /** Such as `%3`. */
  readonly id: string;
  readonly keeperPid: number;
}

/** The pane option that marks a keeper's pane with its session. */
export const OWNER_OPTION = "@agentd_session";
const PANE_FORMAT = `#{pane_id} #{pane_pid} #{${OWNER_OPTION}}`;

function parsePane(line: string): Pane | undefined {
  const [, id, pid, session] = /^(%\d+) (\d+) (\w+)$/.exec(line) ?? [];
  return id && session ? { session, id, keeperPid: Number(pid) } : undefined;
}

/** Every keeper's pane on the server. Throws if tmux cannot say. */
export async function listPanes(server: TmuxServer): Promise<Pane[]> {
  return (await server.query(["list-panes", "-a", "-F", PANE_FORMAT])).flatMap(
    (line) => parsePane(line) ?? [],
  );
}
