import type { Terminal } from "@xterm/headless";
import { internalsOf } from "./internals.js";

const [ERASE_ABOVE, ERASE_ALL] = [1, 2];

/** Rewrites the parameters with which xterm.js would hang or throw, as all sessions share its thread. */
export function guardAgainstFaults(terminal: Terminal): void {
  const internals = internalsOf(terminal);
  const rewrite = (id: { prefix?: string; final: string }, first: (given: number) => number): void =>
    internals.registerCsiHandler(id, ({ params }) => {
      params[0] = first(params[0] ?? 0);
      return false;
    });

  // It loops over these counts, so a few bytes could occupy it for minutes.
  for (const final of "STLM") rewrite({ final }, (count) => Math.min(count, terminal.rows));
  for (const final of "IZ") rewrite({ final }, (count) => Math.min(count, terminal.cols));
  rewrite({ final: "b" }, (count) => Math.min(count, 10 * terminal.cols));

  // Erasing up to the last cell reaches for a line below the last, and comes to erasing everything.
  for (const prefix of [undefined, "?"]) {
    rewrite({ prefix, final: "J" }, (part) => {
      const { x, y } = internals.buffers.active;
      return part === ERASE_ABOVE && x >= terminal.cols - 1 && y === terminal.rows - 1 ? ERASE_ALL : part;
    });
  }
}

/**
 * When a narrower width leaves more lines than the history holds, xterm.js puts some before the start of
 * its ring. That is the ring's end, so the oldest text would replace the screen's last rows. With no
 * history, it also starts the screen a line too far on, which shows the first line again as the last.
 */
export function resizeSafely(terminal: Terminal, cols: number, rows: number): void {
  const { normal } = internalsOf(terminal).buffers;
  const { lines } = normal;
  const { set } = lines;
  lines.set = (index, line) => index >= 0 && set.call(lines, index, line);
  try {
    terminal.resize(cols, rows);
  } finally {
    lines.set = set;
  }
  normal.ybase = Math.min(normal.ybase, lines.maxLength - rows);
}
