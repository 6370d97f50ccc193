import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/scratch.js";

/** The README, and every page under docs/. */
export const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export const read = (page: string) => readFileSync(join(ROOT, page), "utf8");

/** The rows of the table whose header starts with this cell. */
export function rowsOf(page: string, header: string) {
  const table = read(page)
    .split("\n\n")
    .find((block) => block.startsWith(`| ${header} |`));
  if (!table) throw new Error(`${page} has no table that starts with "${header}"`);
  return table
    .trim()
    .split("\n")
    .slice(2)
    .map((row) =>
      row
        .split(/(?<!\\)\|/)
        .slice(1, -1)
        .map((cell) => cell.trim().replaceAll("`", "")),
    );
}

export const firstColumn = (page: string, header: string) => rowsOf(page, header).map(([first]) => first);

/** A page's blocks of TypeScript and JavaScript. */
export const examplesOf = (page: string) =>
  [...read(page).matchAll(/^```[tj]s\n(.*?)^```/gms)].map(([, code]) => code);
