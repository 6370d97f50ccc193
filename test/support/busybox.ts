import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./scratch.js";

/** A folder with BusyBox's programs and no others. As the whole PATH, it stands for a system such as Alpine. */
export function busyboxFolder() {
  const folder = scratch();
  const [program, ...names] = execFileSync("sh", ["-c", "command -v busybox && busybox --list"], {
    encoding: "utf8",
  })
    .trim()
    .split("\n");
  for (const name of names) symlinkSync(program, join(folder, name));
  return folder;
}
