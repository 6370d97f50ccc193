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

/** The rows of each table whose header starts with this cell, as they are written. */
export function tablesOf(page: string, header: string) {
  const tables = read(page)
    .split("\n\n")
    .filter((block) => block.startsWith(`| ${header} |`));
  if (tables.length === 0) throw new Error(`${page} has no table that starts with "${header}"`);
  const cellsOf = (row: string) =>
    row
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map((cell) => cell.trim());
  return tables.map((table) => table.trim().split("\n").slice(2).map(cellsOf));
}

/** The rows of the first such table, without backquotes. */
export const rowsOf = (page: string, header: string) =>
  tablesOf(page, header)[0].map((row) => row.map((cell) => cell.replaceAll("`", "")));

export const firstColumn = (page: string, header: string) => rowsOf(page, header).map(([first]) => first);

/** A page's blocks of TypeScript and JavaScript. */
export const examplesOf = (page: string) =>
  [...read(page).matchAll(/^```[tj]s\n(.*?)^```/gms)].map(([, code]) => code);
