import { type Cell, parseLayout } from "../layout.js";

/** On a pane that agentd made: its session, its leader's pane, and the pid of what agentd ran in it. */
export const TEAMMATE_OPTION = "@agentd-teammate";
export const TITLE_OPTION = "@agentd-title";
/** On a window whose titles agentd turned on: what to set `pane-border-status` back to. */
export const BORDERS_OPTION = "@agentd-borders";

/** A pane that agentd made. */
export interface Teammate {
  readonly pane: string;
  readonly session: string;
  readonly leader: string;
  /** Its own hook closes it then, but tmux before 3.6 can miss the exit that would run that. */
  readonly isDead: boolean;
  /** The session's program has put its own title there, and this tmux cannot be told to refuse that. */
  readonly isRetitled: boolean;
}

export interface Window {
  readonly id: string;
  /** As it is when not zoomed. */
  readonly layout: Cell | undefined;
  readonly zoomedPane: string | undefined;
  /** The value of `pane-border-status`. */
  readonly borders: string;
  /** Empty unless agentd changed that. */
  readonly formerBorders: string;
  readonly tmuxVersion: string;
  readonly panes: string[];
  readonly teammates: Teammate[];
}

// biome-ignore format: a list
export const SURVEY_FORMAT = [
  "pid", "version", "window_id", "window_layout", "pane-border-status", BORDERS_OPTION,
  "pane_id", "pane_pid", "pane_dead", "&&:#{window_zoomed_flag},#{pane_active}",
  `&&:#{==:#{allow-set-title},},#{!=:#{pane_title},#{${TITLE_OPTION}}}`, TEAMMATE_OPTION,
].map((name) => `#{${name}}`).join(" ");

/** Reads the output of `list-panes`, if it comes from the server with this pid. */
export function windowsOf(listing: string, serverPid: number): Window[] {
  const windows = new Map<string, Window>();
  for (const line of listing.split("\n")) {
    const [server, tmuxVersion = "", id = "", layout = "", borders = "", formerBorders = "", ...rest] =
      line.split(" ");
    const [pane = "", pid, dead, zoomed, retitled, session, leader, ourPid] = rest;
    if (Number(server) !== serverPid) continue;
    const window = windows.get(id) ?? {
      id,
      layout: parseLayout(layout),
      zoomedPane: undefined,
      borders,
      formerBorders,
      tmuxVersion,
      panes: [],
      teammates: [],
    };
    // A window that is linked into several tmux sessions is listed once for each.
    if (window.panes.includes(pane)) continue;
    window.panes.push(pane);
    // A pane that a person has respawned is theirs.
    if (session && leader && ourPid === pid)
      window.teammates.push({ pane, session, leader, isDead: dead === "1", isRetitled: retitled === "1" });
    windows.set(id, zoomed === "1" ? { ...window, zoomedPane: pane } : window);
  }
  return [...windows.values()];
}
