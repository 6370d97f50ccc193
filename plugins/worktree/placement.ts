import { existsSync } from "node:fs";
import { mkdir, realpath, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { configuredPath } from "agentd/plugin";
import { Git } from "./git.js";
import type { Options, Recipe } from "./options.js";
import { idOf } from "./records.js";
import { realPathOf } from "./repository.js";

/** How the config has worktrees made for the repository whose main folder is `root`. `folder` is absolute. */
export function recipeFor(root: string, options: Options, configDir: string): Recipe {
  const [, own] =
    Object.entries(options.repositories).find(
      ([path]) => realPathOf(configuredPath(path, configDir)) === root,
    ) ?? [];
  const recipe = { ...options, ...own };
  return { ...recipe, folder: recipe.folder && configuredPath(recipe.folder, configDir) };
}

/** A real path for a branch's worktree, at which there is nothing yet. */
export async function placeFor(root: string, branch: string, { folder }: Recipe): Promise<string> {
  const parent = folder ? join(folder, `${basename(root)}-${idOf(root).slice(0, 6)}`) : `${root}.worktrees`;
  // A submodule's worktrees lie in its superproject, where they must not show as new files.
  if (
    (await mkdir(parent, { recursive: true })) &&
    (await new Git(parent).maybe("rev-parse", "--show-toplevel"))
  )
    await writeFile(join(parent, ".gitignore"), "*\n");
  const plain = branch
    .replace(/[^\w.-]+/g, "-")
    .toLowerCase()
    .replace(/^-/, "_")
    .slice(0, 80);
  const name = plain === branch ? plain : `${plain}-${idOf(branch).slice(0, 6)}`;
  const wanted = join(await realpath(parent), name);
  let path = wanted;
  for (let count = 2; existsSync(path); count++) path = `${wanted}+${count}`;
  return path;
}
