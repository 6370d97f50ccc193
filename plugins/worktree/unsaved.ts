import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { fieldsOf, Git } from "./git.js";
import { digestOf, gitOf, isPresent, type Worktree } from "./records.js";

/** Whether these have commits that neither the base nor another local branch has. */
export async function isUnmerged(
  { repository, branch, base }: Worktree,
  ...tips: string[]
): Promise<boolean> {
  const merged = [base.ref ?? base.commit, `--exclude=${branch}`, "--branches"];
  return (
    (await new Git(repository).text(
      "rev-list",
      "-n1",
      "--ignore-missing",
      ...tips,
      "--not",
      ...merged,
      "--",
    )) !== ""
  );
}

/** Each kind of work that removing the worktree would put at risk. */
export async function unsavedWorkOf(worktree: Worktree): Promise<string[]> {
  const { path, gitDir, copied, branch, repository } = worktree;
  if (!existsSync(repository) || !existsSync(gitDir))
    return existsSync(path) ? ["files that Git no longer tracks"] : [];
  const head = await new Git(gitDir, { GIT_DIR: gitDir }).commitOf("HEAD");
  const reasons = (await isUnmerged(worktree, `refs/heads/${branch}`, ...(head ? [head] : [])))
    ? ["unmerged commits"]
    : [];
  if (!isPresent(worktree)) return reasons;
  const git = await gitOf(worktree).withTrustedFilters();
  const status = fieldsOf(
    await git.text("status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty"),
  );
  if (status.some((line) => !(line.startsWith("?? ") && Object.hasOwn(copied, line.slice(3)))))
    reasons.push("uncommitted changes");
  // Git does not look at a file that is marked assume-unchanged or skip-worktree.
  const hidden = fieldsOf(await git.text("ls-files", "-z", "-v"))
    .filter((line) => /^[a-zS]/.test(line))
    .map((line) => line.slice(2))
    .filter((name) => existsSync(join(path, name)));
  for (const name of hidden)
    if ((await git.maybe("hash-object", "--", name)) !== (await git.text("rev-parse", `:0:${name}`))) {
      reasons.push(`changes to ${name}, which git was told to overlook`);
      break;
    }
  for (const [name, digest] of Object.entries(copied)) {
    const file = join(path, name);
    if (existsSync(file) && (!(await stat(file)).isFile() || digestOf(await readFile(file)) !== digest))
      reasons.push(`changes to ${name}`);
  }
  const submodules = fieldsOf(await git.text("ls-files", "-z", "--stage")).filter((line) =>
    line.startsWith("160000 "),
  );
  if (submodules.some((line) => existsSync(join(path, line.slice(line.indexOf("\t") + 1), ".git"))))
    reasons.push("submodules, which may hold work");
  return reasons;
}
