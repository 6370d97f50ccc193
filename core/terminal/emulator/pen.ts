import type { Pen } from "./internals.js";

export const RESET_PEN = "\x1b[0m";

const STYLES = [
  ["isBold", 1],
  ["isDim", 2],
  ["isItalic", 3],
  ["isBlink", 5],
  ["isInverse", 7],
  ["isInvisible", 8],
  ["isStrikethrough", 9],
  ["isOverline", 53],
] as const;

const PALETTE_16 = 0x100_0000;
const PALETTE_256 = 0x200_0000;

/** `base` is 30 for the foreground and 40 for the background. */
function colour(base: number, mode: number, value: number): string {
  if (mode === 0) return "";
  if (mode === PALETTE_16) return `;${value < 8 ? base + value : base + 52 + value}`;
  if (mode === PALETTE_256) return `;${base + 8};5;${value}`;
  return `;${base + 8};2;${value >> 16};${(value >> 8) & 255};${value & 255}`;
}

/** The sequence that selects this pen, whichever was selected before. */
export function selectPen(pen: Pen): string {
  let parameters = "0";
  for (const [test, code] of STYLES) if (pen[test]()) parameters += `;${code}`;
  if (pen.isUnderline()) parameters += pen.getUnderlineStyle() > 1 ? `;4:${pen.getUnderlineStyle()}` : ";4";
  parameters += colour(30, pen.getFgColorMode(), pen.getFgColor());
  parameters += colour(40, pen.getBgColorMode(), pen.getBgColor());
  return `\x1b[${parameters}m`;
}
