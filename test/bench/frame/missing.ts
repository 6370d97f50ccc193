import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

/** This machine lacks something. The message says how to get it, and the run goes on without. */
export class MissingError extends Error {}

export function onPath(program: string) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

export function required(program: string) {
  const path = onPath(program);
  if (!path) throw new MissingError(`${program} is not on PATH; install it with your package manager`);
  return path;
}
