import { spawn } from "node:child_process";
import { once } from "node:events";
import { endProcesses, within } from "agentd/plugin";
import type { Recipe, Start } from "./options.js";
import type { Worktree } from "./records.js";
import { refusal } from "./repository.js";

/** Runs the config's set-up command in a new worktree. If it throws, none of its processes is left. */
export async function runSetup(
  command: NonNullable<Recipe["setup"]>,
  { path, branch }: Worktree,
  root: string,
  start: Start,
): Promise<void> {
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
