import { isPlain } from "../output.js";

/** A printable line in parts that are sure to fit this many cells. */
export function wrapped(line: string, width: number): string[] {
  // Text beyond ASCII may take two cells a character.
  const size = isPlain(line) ? width : Math.floor(width / 2);
  return line.match(new RegExp(`.{1,${Math.max(size, 1)}}`, "gu")) ?? [""];
}
