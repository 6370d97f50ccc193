import type { PaneRequest } from "agentd/plugin";
import { BORDERS_OPTION, TEAMMATE_OPTION, TITLE_OPTION, type Window } from "./survey.js";
import type { Command } from "./user-server.js";

const BORDERS = "pane-border-status";
/** Stands for a window that had no value of its own. */
const INHERITED = "inherited";
/** `q/e` keeps a `#[…]` in the title from being read as a style. */
const BORDER_FORMAT = `#{?pane_active,#[reverse],} #{q/e:${TITLE_OPTION}} #[default]`;

export function ownBorders({ id }: Window): Command {
  return ["show-options", "-wqv", "-t", id, BORDERS];
}

/** `own` is what `ownBorders` printed. */
export function showTitles({ id }: Window, own: string): Command[] {
  return [
    ["set-option", "-w", "-t", id, BORDERS_OPTION, own || INHERITED],
    ["set-option", "-w", "-t", id, BORDERS, "top"],
  ];
}

/** Undoes `showTitles`, but not a choice that the person has made since. */
export function restoreBorders({ id, borders, formerBorders }: Window): Command[] {
  const restore =
    formerBorders === INHERITED
      ? ["set-option", "-wu", "-t", id, BORDERS]
      : ["set-option", "-w", "-t", id, BORDERS, formerBorders];
  return [...(borders === "top" ? [restore] : []), ["set-option", "-wu", "-t", id, BORDERS_OPTION]];
}

/** Prints the new pane's id and pid. */
export function split(window: Window, where: readonly string[], { command, env }: PaneRequest): Command {
  const variables = Object.entries(env).flatMap(([name, value]) => ["-e", `${name}=${value}`]);
  const flags = window.zoomedPane ? "-dPZ" : "-dP";
  return ["split-window", flags, "-F", "#{pane_id} #{pane_pid}", ...where, ...variables, "--", ...command];
}

/** The title goes by way of an option, whose value tmux does not expand again. */
export function retitle(pane: string): Command {
  return ["select-pane", "-t", pane, "-T", `#{${TITLE_OPTION}}`];
}

/** Closing any pane unzooms its window, so the pane that a person has zoomed in on is zoomed again. */
export function close(window: Window, pane: string): Command {
  const isOtherZoomed = `#{&&:#{==:#{window_id},${window.id}},#{?pane_active,0,#{window_zoomed_flag}}}`;
  const kill = `kill-pane -t ${pane}`;
  return ["if-shell", "-F", "-t", pane, isOtherZoomed, `${kill} ; resize-pane -Z -t ${window.id}`, kill];
}

/** Marks a new pane as a teammate's, and gives it its title. */
export function adopt(
  window: Window,
  { pane, pid, leader }: { pane: string; pid: string; leader: string },
  { session, title }: PaneRequest,
): Command[] {
  const set = (name: string, value: string): Command => ["set-option", "-pq", "-t", pane, "--", name, value];
  const closeLine = close(window, pane).map((word, at) => (at === 0 ? word : `'${word}'`));
  return [
    set(TEAMMATE_OPTION, `${session} ${leader} ${pid}`),
    set(TITLE_OPTION, title),
    retitle(pane),
    set("allow-set-title", "off"),
    // tmux 3.2 would set it for the whole window.
    ...(/^3\.2\D*$/.test(window.tmuxVersion) ? [] : [set("pane-border-format", BORDER_FORMAT)]),
    // So tmux itself closes it, with no daemon there too, and whatever the user's own settings for dead panes.
    ["set-hook", "-p", "-t", pane, "pane-died", closeLine.join(" ")],
    set("remain-on-exit", "on"),
  ];
}

/** A resize unzooms the window too. */
export function keepingZoom({ zoomedPane }: Window, resizes: readonly Command[]): Command[] {
  return zoomedPane && resizes.length > 0
    ? [...resizes, ["resize-pane", "-Z", "-t", zoomedPane]]
    : [...resizes];
}
