import { type Cell, cellsIn } from "../layout.js";
import type { Window } from "./survey.js";
import type { Command } from "./user-server.js";

const LEADER_SHARE = 0.3;
/** The least that tmux can split again. */
const LEAST_ROWS = 3;

type Pane = Cell & { readonly kind: "pane" };

/** A leader's teammates that stand directly above one another. It is one stack, unless a person rearranged it. */
function stacksOf({ layout, teammates }: Window, leader: string): Pane[][] {
  const stacks: Pane[][] = [];
  for (const parent of cellsIn(layout)) {
    let stack: Pane[] | undefined;
    for (const cell of parent.kind === "pane" ? [] : parent.cells) {
      if (
        cell.kind !== "pane" ||
        !teammates.some((mate) => mate.pane === cell.pane && mate.leader === leader)
      )
        stack = undefined;
      else if (stack && parent.kind === "column") stack.push(cell);
      else {
        stack = [cell];
        stacks.push(stack);
      }
    }
  }
  if (layout?.kind === "pane" && teammates[0]?.leader === leader) stacks.push([layout]);
  return stacks;
}

/** Titles are drawn on the borders, and at the window's edge, which has none, they take a row of the cell. */
function titleRows({ top, rows }: Cell, { borders, layout }: Window): number {
  return Number(borders === "top" ? top === 0 : borders === "bottom" && top + rows === layout?.rows);
}

function rowsShown(stack: readonly Pane[], window: Window): number {
  return stack.reduce((sum, cell) => sum + cell.rows - titleRows(cell, window), 0);
}

function evenOut(stack: readonly Pane[], window: Window): Command[] {
  const total = rowsShown(stack, window);
  const [raised, lowered]: [Command[], Command[]] = [[], []];
  stack.slice(0, -1).forEach(({ pane }, index) => {
    const wanted = Math.round((total * (index + 1)) / stack.length);
    const shift = wanted - rowsShown(stack.slice(0, index + 1), window);
    if (shift < 0) raised.push(["resize-pane", "-t", pane, "-U", String(-shift)]);
    if (shift > 0) lowered.unshift(["resize-pane", "-t", pane, "-D", String(shift)]);
  });
  // In this order no border runs into the next, which tmux would push along.
  return [...raised, ...lowered];
}

function leaderCols(teamCols: number): number {
  return Math.max(1, Math.round(teamCols * LEADER_SHARE));
}

/** Moves the border between a leader and its stack, if nothing else lies along it. */
function narrowLeader(window: Window, leader: string, stacks: readonly Pane[][]): Command[] {
  for (const row of cellsIn(window.layout)) {
    if (row.kind !== "row") continue;
    const at = row.cells.findIndex((cell) => cell.kind === "pane" && cell.pane === leader);
    const [own, next] = [row.cells[at], row.cells[at + 1]];
    if (!own || !next) continue;
    const beside = cellsIn(next).filter((cell) => cell.kind === "pane");
    const cols = leaderCols(own.cols + 1 + next.cols);
    if (cols !== own.cols && stacks.some((stack) => beside.every((cell) => stack.includes(cell))))
      return [["resize-pane", "-t", leader, "-x", String(cols)]];
  }
  return [];
}

/**
 * The resizes that give each team in a window its layout. They move only borders within a team, so other
 * panes stay as they are, which `select-layout` would not leave them.
 */
export function balance(window: Window): Command[] {
  return [...new Set(window.teammates.map(({ leader }) => leader))].flatMap((leader) => {
    const stacks = stacksOf(window, leader);
    return [...narrowLeader(window, leader, stacks), ...stacks.flatMap((stack) => evenOut(stack, window))];
  });
}

/** The arguments with which `split-window` adds to a leader's team, in a balanced window. Undefined if it is full. */
export function splitFor(window: Window, leader: string): string[] | undefined {
  const stack = stacksOf(window, leader).sort((a, b) => b.length - a.length)[0] ?? [];
  const last = stack.at(-1);
  if (!last) return ["-h", "-t", leader, "-l", `${100 - LEADER_SHARE * 100}%`];
  const rowsEach = (rowsShown(stack, window) - 1) / (stack.length + 1);
  return rowsEach < LEAST_ROWS ? undefined : ["-v", "-t", last.pane];
}
