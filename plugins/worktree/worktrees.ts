import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { AgentdError, endProcesses, messageOf, type SessionInfo, type SetupContext } from "agentd/plugin";
import { Git } from "./git.js";
import type { Options, Start } from "./options.js";
import { placeFor, recipeFor } from "./placement.js";
import { gitOf, isPresent, Records, type Worktree } from "./records.js";
import {
  baseOf,
  checkoutsOf,
  gitDirOf,
  isInside,
  realPathOf,
  refusal,
  refuseLookAlike,
  remoteBranchOf,
} from "./repository.js";
import { runSetup } from "./setup-command.js";
import { Turns } from "./turns.js";
import { isUnmerged, unsavedWorkOf } from "./unsaved.js";
import { copyUntracked } from "./untracked-copies.js";

type Branch = Pick<Worktree, "repository" | "branch">;
type Wanted = Branch & Pick<Worktree, "base">;

const BLANK = { format: 1, unfinishedBy: null, branchedAt: null, copied: {} } as const;

/** Makes, shares and removes worktrees. A branch has one turn for a whole set-up, and a repository one for git's own lists. */
export class Worktrees {
  readonly records: Records;
  readonly #turns = new Turns();
  /** By path, the session that made a worktree, until another joins it. */
  readonly #makers = new Map<string, string>();

  constructor(private readonly context: SetupContext<Options>) {
    this.records = new Records(join(context.stateDir, "worktrees"), context.log);
  }

  /** Rolls back each set-up that a crash cut short. */
  async recover(): Promise<void> {
    for (const worktree of this.records.list()) {
      const { unfinishedBy: session, path } = worktree;
      if (!session) continue;
      await this.#onBranch(worktree, async () => {
        if (this.records.get(path) !== worktree) return;
        await endProcesses({ session });
        await this.#rollBack(worktree, session);
      }).catch((error: unknown) => this.context.log.warn(`could not roll back ${path}: ${messageOf(error)}`));
    }
  }

  /** The branch's worktree. `from` is the folder in which the base's name is read. */
  open(repository: string, from: string, start: Start): Promise<Worktree> {
    const { branch } = start.settings;
    start.progress(`preparing the worktree of ${branch}`);
    return this.#onBranch({ repository, branch }, () => this.#open(repository, from, start), start.abort);
  }

  /** Joins the worktree that an earlier session had, even if that has since switched branch. */
  async rejoin(path: string, abort: AbortSignal): Promise<Worktree | undefined> {
    const known = this.records.get(path);
    const join = async () => {
      const worktree = this.records.get(path);
      if (!worktree || worktree.unfinishedBy || !isPresent(worktree)) return undefined;
      this.#makers.delete(path);
      return worktree;
    };
    return known && this.#onBranch(known, join, abort);
  }

  async undo(session: string, path: string): Promise<void> {
    const worktree = this.records.get(path);
    if (!worktree) return;
    await this.#onBranch(worktree, async () => {
      if (this.#makers.get(path) === session) await this.#rollBack(worktree, session);
    });
  }

  /** Even with `force`, a branch with unmerged commits stays. */
  async remove(worktree: Worktree, force: boolean): Promise<void> {
    const { path, branch, branchedAt } = worktree;
    const kept = (why: string, hint: string) =>
      new AgentdError("worktree_kept", `the worktree of ${branch} ${why}`, { status: 409, hint });
    const checkIdle = () => {
      if (this.liveIn(worktree).length > 0 || this.records.get(path)?.unfinishedBy)
        throw kept("has a live session", "Stop that first.");
    };
    checkIdle();
    await this.#onBranch(worktree, async () => {
      if (!this.records.get(path)) return;
      if (!worktree.isOurs && existsSync(path))
        throw kept("was not made by agentd", "Use git worktree remove.");
      if (existsSync(join(worktree.gitDir, "locked")))
        throw kept("is locked", "Use git worktree unlock first.");
      const unsaved = force ? [] : await unsavedWorkOf(worktree);
      if (unsaved.length > 0)
        throw kept(`has ${unsaved.join(" and ")}`, "Commit and merge the work, or use --force.");
      checkIdle();
      await this.#discard(worktree, async (tip) => branchedAt !== null && !(await isUnmerged(worktree, tip)));
    });
  }

  /** Also those that were simply started in its folder. */
  liveIn({ path }: Worktree): SessionInfo[] {
    return this.context.sessions
      .list()
      .filter(
        ({ state, cwd, details }) =>
          state !== "exited" && (details.worktree === path || isInside(path, realPathOf(cwd ?? ""))),
      );
  }

  async #open(repository: string, from: string, start: Start): Promise<Worktree> {
    const { branch, base: baseName = "HEAD" } = start.settings;
    const git = new Git(repository);
    const { main, linked } = await this.#turns.take(repository, () => checkoutsOf(repository));
    if (main.branch === branch)
      throw refusal(
        `"${branch}" is checked out in the main folder, ${main.path}`,
        "Name another branch, or switch that folder to another one.",
      );
    // A worktree in the middle of a rebase is on no branch.
    const existing =
      linked.find((one) => one.branch === branch) ??
      linked.find((one) => !one.branch && this.records.get(one.path)?.branch === branch);
    const known = this.records
      .list()
      .find(
        (one) =>
          (existing ? one.path === existing.path : one.repository === repository) && one.branch === branch,
      );
    if (existing && existsSync(existing.path) && known?.unfinishedBy)
      throw refusal(
        `the set-up of ${existing.path} never finished`,
        "Restart the daemon to roll it back, or remove it with git worktree remove.",
      );
    const base = known && !start.settings.base ? known.base : await baseOf(new Git(from), baseName, branch);
    const wanted = { repository, branch, base };
    if (existing && existsSync(existing.path)) return this.#reuse(existing.path, wanted, known);
    if (existing) await this.#turns.take(repository, () => git.text("worktree", "remove", existing.path));
    else await refuseLookAlike(git, branch);
    return this.#make(main, wanted, start);
  }

  async #reuse(path: string, wanted: Wanted, known: Worktree | undefined): Promise<Worktree> {
    const gitDir = await gitDirOf(path, wanted.repository);
    const earlier = this.records.get(path);
    // One that has switched branch keeps its base and its maker.
    const worktree =
      known ??
      (earlier
        ? { ...earlier, gitDir, branch: wanted.branch, branchedAt: null }
        : { ...BLANK, ...wanted, path, gitDir, isOurs: false });
    this.#makers.delete(path);
    this.records.save(worktree);
    return worktree;
  }

  /** It is on record as unfinished from before git is asked, so that a crash at any point is rolled back. */
  async #make(main: { path: string; isBare: boolean }, wanted: Wanted, start: Start): Promise<Worktree> {
    const { repository, branch, base } = wanted;
    const git = new Git(repository);
    const recipe = recipeFor(main.path, this.context.options, this.context.configDir);
    const path = await placeFor(main.path, branch, recipe);
    const isNew = !(await git.commitOf(`refs/heads/${branch}`));
    const remote = isNew ? await remoteBranchOf(git, branch) : undefined;
    const branchedAt = isNew ? ((remote && (await git.commitOf(remote))) ?? base.commit) : null;
    let worktree: Worktree = {
      ...BLANK,
      ...wanted,
      path,
      gitDir: "",
      isOurs: true,
      branchedAt,
      unfinishedBy: start.id,
    };
    this.records.save(worktree);
    try {
      await this.#turns.take(repository, async () => {
        if (branchedAt)
          await git.text("branch", remote ? "--track" : "--no-track", "--", branch, remote ?? branchedAt);
        await git.text("worktree", "add", "--no-checkout", "--", path, branch);
      });
      worktree.gitDir = await gitDirOf(path, repository);
      await (await gitOf(worktree).withTrustedFilters()).bytes(["reset", "--hard", "--quiet"], {
        abort: start.abort,
      });
      if (!main.isBare) worktree.copied = await copyUntracked(main.path, path, recipe.copy ?? [], start);
      if (recipe.setup) await runSetup(recipe.setup, worktree, main.path, start);
      worktree = { ...worktree, unfinishedBy: null };
      this.records.save(worktree);
    } catch (error) {
      await this.#rollBack(worktree, start.id).catch((fault: unknown) =>
        start.output(`could not roll back ${path}: ${messageOf(fault)}\n`),
      );
      throw error;
    }
    this.#makers.set(path, start.id);
    return worktree;
  }

  async #rollBack(worktree: Worktree, session: string): Promise<void> {
    if (this.liveIn(worktree).some(({ id }) => id !== session))
      this.records.save({ ...worktree, unfinishedBy: null });
    else await this.#discard(worktree, async (tip) => tip === worktree.branchedAt);
  }

  /** Removes the folder, and the branch if it is spent. That is asked in turn, or two branches could each count on the other. */
  async #discard(worktree: Worktree, isSpent: (tip: string) => Promise<boolean>): Promise<void> {
    const { path, repository, branch } = worktree;
    const git = new Git(repository);
    if (worktree.isOurs) await rm(path, { recursive: true, force: true, maxRetries: 3 });
    if (existsSync(repository))
      await this.#turns.take(repository, async () => {
        const { main, linked } = await checkoutsOf(repository);
        if (linked.some((one) => one.path === path))
          await git.text("worktree", "remove", "--force", "--force", path);
        const isInUse = [main, ...linked].some((one) => one.branch === branch && one.path !== path);
        const tip = await git.commitOf(`refs/heads/${branch}`);
        if (tip && !isInUse && (await isSpent(tip))) await git.text("branch", "-D", "--", branch);
      });
    this.#makers.delete(path);
    this.records.forget(worktree);
  }

  #onBranch<T>({ repository, branch }: Branch, work: () => Promise<T>, abort?: AbortSignal): Promise<T> {
    return this.#turns.take(`${repository}\0${branch}`, work, abort);
  }
}
