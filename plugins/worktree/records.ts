import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { type Logger, StateFiles, z } from "agentd/plugin";
import { Git } from "./git.js";

const worktreeSchema = z.looseObject({
  format: z.literal(1),
  path: z.string(),
  /** The repository's common Git folder, and this worktree's own within it. */
  repository: z.string(),
  gitDir: z.string(),
  branch: z.string(),
  base: z.object({ ref: z.string().nullable(), commit: z.string() }),
  /** False for a worktree that the user made. */
  isOurs: z.boolean(),
  /** The commit at which agentd made the branch, if it did. */
  branchedAt: z.string().nullable(),
  /** The session whose set-up has not finished. */
  unfinishedBy: z.string().nullable(),
  /** The digests of the files that were copied in, by path. */
  copied: z.record(z.string(), z.string()),
});
export type Worktree = z.infer<typeof worktreeSchema>;

export function digestOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

export function idOf(path: string): string {
  return digestOf(path).slice(0, 12);
}

/** Whether both its files and Git's record of it are still there. */
export function isPresent({ path, gitDir }: Worktree): boolean {
  return existsSync(path) && existsSync(gitDir);
}

/** Git for a worktree. It ignores the `.git` file, which an agent could point at another repository. */
export function gitOf({ path, gitDir }: Worktree): Git {
  return new Git(path, { GIT_DIR: gitDir, GIT_WORK_TREE: path });
}

/** The worktrees that sessions have used, one file each. */
export class Records {
  readonly #files: StateFiles<Worktree>;
  readonly #byPath: Map<string, Worktree>;

  constructor(folder: string, log: Logger) {
    this.#files = new StateFiles(folder, worktreeSchema, log);
    this.#byPath = new Map(this.#files.values().map((worktree) => [worktree.path, worktree]));
  }

  list(): Worktree[] {
    return [...this.#byPath.values()];
  }

  get(path: string): Worktree | undefined {
    return this.#byPath.get(path);
  }

  save(worktree: Worktree): void {
    this.#files.write(idOf(worktree.path), worktree, { flush: true });
    this.#byPath.set(worktree.path, worktree);
  }

  forget(worktree: Worktree): void {
    this.#files.remove(idOf(worktree.path));
    this.#byPath.delete(worktree.path);
  }
}
