import { execFileSync } from "node:child_process";

const [path, major] = execFileSync("bash", ["-c", 'echo "$BASH"; echo "$BASH_VERSINFO"'], {
  encoding: "utf8",
}).split("\n");

/** The bash on PATH. */
export const BASH = path;

/** Whether that is macOS's own, 3.2. */
export const IS_OLD_BASH = Number(major) < 4;
