import { once } from "node:events";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { MissingError } from "../frame/missing.js";
import { ROOT } from "../frame/project.js";
import type { Scope } from "../frame/scope.js";

const CACHE = join(ROOT, "node_modules/.cache/agentd-bench");

interface Recipe {
  /** The folder's name, with the pinned version. */
  name: string;
  /** The program, within the folder. */
  program: string;
  /** Gives the command that fills the folder. */
  installer(folder: string): string[];
}

/** Gives the path of a peer's program, which is installed at its first use. */
export async function cached(scope: Scope, { name, program, installer }: Recipe) {
  const folder = join(CACHE, name);
  const path = join(folder, program);
  if (existsSync(path)) return path;

  mkdirSync(CACHE, { recursive: true });
  await scope.within(async (attempt) => {
    let status: number | undefined;
    attempt.onClose(() => status !== 0 && rmSync(folder, { recursive: true, force: true }));
    const [file, ...args] = installer(folder);
    console.error(`Installing ${name} into ${folder}`);
    [status] = await once(attempt.spawn(file, args, { stdio: ["ignore", "ignore", "inherit"] }), "exit");
    if (status !== 0) throw new MissingError(`this failed: ${file} ${args.join(" ")}`);
  });
  return path;
}
