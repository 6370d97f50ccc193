import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa, execaSync } from "execa";

/** What npm, Git and the build call. There is no compiler, make or Python, and no tmux, so sessions run on pty. */
const PROGRAMS =
  `npm git sh env rm mkdir chmod basename sed uname${process.platform === "darwin" ? " ps" : ""}`.split(" ");

/** Fills `folder` with those programs, and gives it as a PATH. */
export function barePath(folder: string) {
  mkdirSync(folder);
  symlinkSync(process.execPath, join(folder, "node"));
  for (const program of PROGRAMS) {
    symlinkSync(execaSync("sh", ["-c", `command -v ${program}`]).stdout, join(folder, program));
  }
  return folder;
}

/** Runs npm with the user's own registry and cache, and only the programs on `PATH`. */
export function npm(args: string[], cwd: string, PATH: string) {
  return execa("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"], { cwd, env: { PATH } });
}
