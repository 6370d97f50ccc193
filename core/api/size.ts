/** A terminal's size in cells. */
export interface Size {
  readonly cols: number;
  readonly rows: number;
}

export const MIN_SIZE: Size = { cols: 2, rows: 1 };
export const MAX_SIZE: Size = { cols: 1000, rows: 500 };
export const DEFAULT_SIZE: Size = { cols: 80, rows: 24 };

export function sameSize(a: Size, b: Size): boolean {
  return a.cols === b.cols && a.rows === b.rows;
}

/** The nearest size that a session can have. */
export function clampSize({ cols, rows }: Size): Size {
  return {
    cols: Math.min(Math.max(cols, MIN_SIZE.cols), MAX_SIZE.cols),
    rows: Math.min(Math.max(rows, MIN_SIZE.rows), MAX_SIZE.rows),
  };
}
