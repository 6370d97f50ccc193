import type { StartFolders, Widening } from "agentd/plugin";
import { Git } from "./git.js";
import { repositoryOf } from "./repository.js";

/**
 * A new branch of an agent's own repository is what `git worktree add` and the set-up command would give it.
 * A branch that is there already may be somebody else's work.
 */
export async function wideningOf(branch: string, folders: StartFolders): Promise<Widening> {
  const [asked, held] = await Promise.all(
    [folders.asked, folders.held].map((cwd) => cwd && repositoryOf(cwd)),
  );
  if (!asked || asked !== held) return `gets a worktree of ${branch} outside its creator's repository`;
  const refs = [`refs/heads/${branch}`, `refs/remotes/*/${branch}`];
  return (await new Git(asked).text("for-each-ref", "--count=1", "--ignore-case", ...refs)) === ""
    ? { risk: "moderate", reason: `makes the branch ${branch}, and sets up its worktree` }
    : `works on the branch ${branch}, which is there already`;
}
