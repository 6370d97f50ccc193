import type { Size } from "agentd/plugin";

/** A part of a window: a pane, or cells that stand side by side in a row, or one above another in a column. */
export type Cell = Size & { readonly top: number } & (
    | { readonly kind: "pane"; readonly pane: string }
    | { readonly kind: "row" | "column"; readonly cells: readonly Cell[] }
  );

/** Reads a layout such as `1a2b,80x24,0,0{40x24,0,0,0,39x24,41,0,1}`. */
export function parseLayout(layout: string): Cell | undefined {
  const outermost: Cell[] = [];
  const open = [outermost];
  const tokens = /(?<!\d)(\d+)x(\d+),-?\d+,(-?\d+)(?:,(\d+)|([[{]))|[\]}]/g;
  for (const [, cols, rows, top, id, bracket] of layout.matchAll(tokens)) {
    const box = { cols: Number(cols), rows: Number(rows), top: Number(top) };
    if (id) open.at(-1)?.push({ ...box, kind: "pane", pane: `%${id}` });
    else if (bracket) {
      const cells: Cell[] = [];
      open.at(-1)?.push({ ...box, kind: bracket === "{" ? "row" : "column", cells });
      open.push(cells);
    } else open.pop();
  }
  return outermost[0];
}

/** A cell and all those within it, each before its own. */
export function cellsIn(cell: Cell | undefined): Cell[] {
  if (!cell) return [];
  return cell.kind === "pane" ? [cell] : [cell, ...cell.cells.flatMap(cellsIn)];
}

export function sizeInLayout(layout: string, pane: string): Size | undefined {
  const found = cellsIn(parseLayout(layout)).find((cell) => cell.kind === "pane" && cell.pane === pane);
  return found && { cols: found.cols, rows: found.rows };
}
