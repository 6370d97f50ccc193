import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/scratch.js";

/** The rows of every table on a page whose header starts with this cell. */
export function rowsOf(page: string, header: string): string[][] {
  return readFileSync(join(ROOT, page), "utf8")
    .split("\n\n")
    .filter((block) => block.startsWith(`| ${header} |`))
    .flatMap((table) => table.trim().split("\n").slice(2))
    .map((row) =>
      row
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
}
