import type { Size } from "../../api/size.js";
import { unescapeOctal } from "./control-parser.js";

/** tmux's flags for private modes, with each mode's number. One that this tmux lacks comes back empty. */
const MODES = {
  keypad_cursor_flag: 1,
  wrap_flag: 7,
  cursor_flag: 25,
  keypad_flag: 66,
  mouse_standard_flag: 1000,
  mouse_button_flag: 1002,
  mouse_all_flag: 1003,
  mouse_sgr_flag: 1006,
  bracket_paste_flag: 2004,
};
// biome-ignore format: a list
const FIELDS = [
  "pane_width", "pane_height", "cursor_x", "cursor_y", "alternate_on", "alternate_saved_x", "alternate_saved_y",
  "scroll_region_upper", "scroll_region_lower", "origin_flag", "insert_flag", "history_size",
  ...Object.keys(MODES), "pane_path", "pane_title", "host",
];

/**
 * What a pane shows, for a daemon that has missed some of its output.
 * @experimental
 */
export interface PaneState {
  readonly size: Size;
  /** Draws the history, the screen and the modes on a blank terminal. */
  readonly screen: Buffer;
  /** The sequence that the pane is in the middle of. It is not part of `screen`. */
  readonly unfinished: Buffer;
  readonly path: string;
}

/**
 * The commands whose replies `paneStateOf` reads. They must run with no output between them.
 * @experimental
 */
export function paneStateCommands(pane: string): string[][] {
  const capture = ["capture-pane", "-p", "-t", pane];
  return [
    ["display-message", "-p", "-t", pane, FIELDS.map((field) => `#{${field}}`).join("\t")],
    [...capture, "-e", "-J", "-S", "-"],
    // Under an alternate screen: the history, the normal screen that it hides, and itself.
    [...capture, "-e", "-J", "-S", "-", "-E", "-1"],
    [...capture, "-e", "-J", "-a", "-q"],
    [...capture, "-e", "-N"],
    [...capture, "-P", "-C"],
  ];
}

/**
 * Reads the replies to `paneStateCommands`.
 * @experimental
 */
export function paneStateOf([
  format = [],
  whole = [],
  history = [],
  hidden = [],
  visible = [],
  pending = [],
]: Buffer[][]): PaneState {
  const values = String(format[0]).split("\t");
  const text = (field: string): string => values[FIELDS.indexOf(field)] ?? "";
  const number = (field: string): number => Number(text(field));
  const moveTo = (x: number, y: number): string => `\x1b[${y + 1};${x + 1}H`;

  let screen = draw(whole);
  if (number("alternate_on")) {
    screen = (number("history_size") > 0 ? `${draw(history)}\r\n` : "") + draw(hidden);
    screen += `${moveTo(number("alternate_saved_x"), number("alternate_saved_y"))}\x1b[?1049h\x1b[H${draw(visible)}`;
  }
  const top = number("scroll_region_upper");
  screen += `\x1b[${top + 1};${number("scroll_region_lower") + 1}r`;
  if (number("origin_flag")) screen += "\x1b[?6h";
  screen += moveTo(number("cursor_x"), number("cursor_y") - (number("origin_flag") ? top : 0));
  if (number("insert_flag")) screen += "\x1b[4h";
  // The mouse modes replace one another, so those that are off go first.
  for (const [state, final] of [
    ["0", "l"],
    ["1", "h"],
  ]) {
    for (const [flag, mode] of Object.entries(MODES))
      if (text(flag) === state) screen += `\x1b[?${mode}${final}`;
  }
  if (text("pane_title") !== text("host")) screen += `\x1b]2;${text("pane_title")}\x07`;

  return {
    size: { cols: number("pane_width"), rows: number("pane_height") },
    screen: Buffer.from(screen),
    unfinished: unescapeOctal(Buffer.concat(pending)),
    path: text("pane_path"),
  };
}

/** tmux writes line drawing between SO and SI, and takes it that the second character set has been chosen. */
function draw(lines: readonly Buffer[]): string {
  const text = lines.join("\r\n").replaceAll("\x0e", "\x1b(0").replaceAll("\x0f", "\x1b(B");
  return `${text}\x1b[0m\x1b(B`;
}
