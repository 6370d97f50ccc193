import { paint, print, printable, type Style } from "./output.js";

export type Cell = string | readonly [text: string, style: Style];

const WIDE = /\p{Emoji_Presentation}|[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60]/gu;

function widthOf(text: string): number {
  return [...text.replace(/\p{M}|\p{Cf}/gu, "")].length + (text.match(WIDE)?.length ?? 0);
}

function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const chars = [...text].slice(0, width);
  while (widthOf(chars.join("")) >= width) chars.pop();
  return `${chars.join("")}…`;
}

/** Prints aligned columns. With `fit`, the last one is cut to the terminal's width. */
export function printTable(
  header: readonly string[],
  body: readonly (readonly Cell[])[],
  { fit = false } = {},
): void {
  const rows = [header.map((title): Cell => [title, "bold"]), ...body].map((row) =>
    row.map((cell) =>
      typeof cell === "string" ? { text: printable(cell) } : { text: printable(cell[0]), style: cell[1] },
    ),
  );
  const widths = header
    .slice(0, -1)
    .map((_, column) => Math.max(...rows.map((row) => widthOf(row[column]?.text ?? ""))) + 2);
  const left =
    fit && process.stdout.columns
      ? process.stdout.columns - widths.reduce((a, b) => a + b, 0)
      : Number.POSITIVE_INFINITY;

  for (const row of rows) {
    const cells = row.map(({ text, style }, column) => {
      const width = widths[column];
      const shown = width === undefined ? cut(text, Math.max(left, 12)) : text;
      return (
        (style ? paint(style, shown) : shown) + " ".repeat(width === undefined ? 0 : width - widthOf(text))
      );
    });
    print(cells.join("").trimEnd());
  }
}
