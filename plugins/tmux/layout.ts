import type { Size } from "agentd/plugin";

/** A pane's size in a layout such as `1a2b,80x24,0,0{40x24,0,0,0,39x24,41,0,1}`. */
export function sizeInLayout(layout: string, pane: string): Size | undefined {
  for (const [, cols, rows, id] of layout.matchAll(/(\d+)x(\d+),\d+,\d+,(\d+)(?![\dx])/g)) {
    if (`%${id}` === pane) return { cols: Number(cols), rows: Number(rows) };
  }
  return undefined;
}
