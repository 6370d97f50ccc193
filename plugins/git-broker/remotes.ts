import { execFile } from "node:child_process";
import { parseRepository, type Repository } from "./repository.js";

const GIT_MS = 10_000;
const NO_SUCH_KEY = 1;
/** The order in which gh prefers remotes. */
const PREFERRED = ["origin", "github", "upstream"];

/** The repositories that a folder's remotes name, the most preferred first. None outside a repository. */
export function remotesOf(cwd: string, env: NodeJS.ProcessEnv): Promise<Repository[]> {
  const args = ["config", "--null", "--get-regexp", "^remote\\..*\\.(url|pushurl|gh-resolved)$"];
  return new Promise((found, failed) => {
    execFile("git", args, { cwd, env, timeout: GIT_MS }, (error, output, complaint) => {
      // Without git there are no remotes, and a missing folder is the backend's to report.
      if (!error || error.code === NO_SUCH_KEY || error.code === "ENOENT") found(ranked(output));
      else
        failed(new Error(`git could not list the remotes of ${cwd}: ${complaint.trim() || error.message}`));
    });
  });
}

function ranked(output: string): Repository[] {
  const entries = [...output.matchAll(/remote\.([^\n]*)\.([a-z-]+)\n([^\0]*)\0/g)];
  const chosen = entries.find(([, , key]) => key === "gh-resolved")?.[1];
  const rank = (remote = ""): number => (remote === chosen ? PREFERRED.length : PREFERRED.indexOf(remote));
  return entries
    .filter(([, , key, url]) => key !== "gh-resolved" && url?.includes(":"))
    .sort((one, other) => rank(other[1]) - rank(one[1]))
    .flatMap(([, , , url = ""]) => parseRepository(url) ?? []);
}
