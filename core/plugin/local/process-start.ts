import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { errnoOf } from "../../api/errors.js";

/** What tells the live process with this pid from any other that had it, in this boot or another. */
export function startOf(pid: number): string | undefined {
  if (process.platform !== "linux") {
    const options = { encoding: "utf8", env: { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" } } as const;
    const { stdout } = spawnSync("ps", ["-o", "state=", "-o", "lstart=", "-p", `${pid}`], options);
    return /^\s*[^Z\s]\S*\s+(.*\S)/.exec(stdout)?.[1];
  }
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return state === "Z"
      ? undefined
      : `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()} ${fields[18]}`;
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ESRCH") return undefined;
    throw error;
  }
}
