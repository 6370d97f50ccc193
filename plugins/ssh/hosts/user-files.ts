import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "agentd/plugin";
import { fits } from "./patterns.js";

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** A file's text, or undefined if there is no such file. */
export function textIn(path: string): string | undefined {
  return unlessMissing(() => new TextDecoder().decode(readFileSync(path)));
}

/** The paths that an absolute one with wildcards stands for, in order, less the folders. */
export function pathsLike(pattern: string): string[] {
  const expand = (folder: string, part: string): string[] => {
    if (!/[*?]/.test(part)) return [join(folder, part)];
    return (unlessMissing(() => readdirSync(folder)) ?? [])
      .filter((name) => fits(name, part) && (part.startsWith(".") || !name.startsWith(".")))
      .sort()
      .map((name) => join(folder, name));
  };
  return pattern
    .split("/")
    .reduce((folders, part) => folders.flatMap((folder) => expand(folder, part)), ["/"])
    .filter((path) => !unlessMissing(() => statSync(path))?.isDirectory());
}
