import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants, existsSync } from "node:fs";
import { copyFile, lstat, mkdir, readFile, realpath, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { endProcesses, errnoOf, type PrepareContext, within } from "agentd/plugin";
import { fieldsOf, Git } from "./git.js";
import type { Recipe, Settings } from "./options.js";
import { digestOf, type Worktree } from "./records.js";
import { isInside, refusal } from "./repository.js";

type Start = PrepareContext<Settings>;

/** Copies the main folder's untracked files that match, and gives their digests. It overwrites nothing. */
export async function copyUntracked(root: string, path: string, globs: readonly string[], start: Start) {
  const copied: Record<string, string> = {};
  if (globs.length === 0) return copied;
  const listed = await new Git(root).text(
    "ls-files",
    "-z",
    "--others",
    "--",
    ...globs.map((glob) => `:(glob)${glob}`),
  );
  for (const name of fieldsOf(listed)) {
    start.abort.throwIfAborted();
    const [from, to] = [join(root, name), join(path, name)];
    const isPlain = existsSync(from) && isInside(root, await realpath(from)) && (await stat(from)).isFile();
    if (!isPlain || !(await makeParents(path, name))) {
      start.output(`not copied, as it is no plain file inside the repository: ${name}\n`);
      continue;
    }
    try {
      await copyFile(from, to, constants.COPYFILE_EXCL);
      copied[name] = digestOf(await readFile(to));
    } catch (error) {
      if (errnoOf(error) !== "EEXIST") throw error;
    }
  }
  return copied;
}

/** False if the branch has a link or a file where a folder is needed. */
async function makeParents(root: string, name: string): Promise<boolean> {
  const parent = dirname(name);
  if (parent === ".") return true;
  if (!(await makeParents(root, parent))) return false;
  try {
    await mkdir(join(root, parent));
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
  }
  return (await lstat(join(root, parent))).isDirectory();
}

/** Runs the config's set-up command in a new worktree. If it throws, none of its processes is left. */
export async function runSetup(
  command: NonNullable<Recipe["setup"]>,
  { path, branch }: Worktree,
  root: string,
  start: Start,
) {
  const [program, ...args] = typeof command === "string" ? (["/bin/sh", "-c", command] as const) : command;
  start.progress("running the worktree's set-up command");
  const child = spawn(program, args, {
    cwd: path,
    env: {
      ...start.env,
      PWD: path,
      AGENTD_SESSION: start.id,
      AGENTD_REPOSITORY: root,
      AGENTD_BRANCH: branch,
    },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", start.output);
  const closed = new Promise((resolve) => child.on("close", resolve));
  try {
    const [code, signal] = await once(child, "exit", { signal: start.abort });
    // A server that it left running may hold the pipes for ever.
    await within(1000, closed, () => undefined);
    if (code !== 0)
      throw refusal(
        `the worktree's set-up command ended with ${signal ?? `status ${code}`}`,
        "Fix it, and start again.",
      );
  } catch (error) {
    await endProcesses({ session: start.id });
    throw error;
  } finally {
    for (const stream of [child.stdout, child.stderr]) stream.off("data", start.output).resume();
  }
}
