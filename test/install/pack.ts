import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import type { TestProject } from "vitest/node";
import { makeFolder, ROOT, removeFolder } from "../support/scratch.js";
import { barePath, npm } from "./bare-machine.js";

/** Commits the working tree to a new repository, so that changes are tested before they are committed here. */
async function copyRepository(target: string) {
  const listed = await execa({ cwd: ROOT })`git ls-files -z --cached --others --exclude-standard`;
  for (const file of listed.stdout.split("\0").filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(target, file));
  }
  const git = execa({ cwd: target, env: { GIT_CONFIG_GLOBAL: "/dev/null" } });
  await git`git init --quiet`;
  await git`git add --all`;
  await git`git -c user.name=test -c user.email=test@example.com commit --quiet --message copy`;
}

/** Makes the two things that agentd is installed from: a Git repository, and the tarball of a fresh clone. */
export default async function setUp({ provide }: TestProject) {
  const folder = makeFolder();
  try {
    const repository = join(folder, "repository");
    const PATH = barePath(join(folder, "bin"));
    await copyRepository(repository);
    const { stdout } = await npm(["pack", "--pack-destination", folder], repository, PATH);
    provide("barePath", PATH);
    provide("gitUrl", `git+${pathToFileURL(repository)}`);
    provide("tarball", join(folder, stdout.split("\n").at(-1)));
  } catch (error) {
    removeFolder(folder);
    throw error;
  }
  return () => removeFolder(folder);
}
