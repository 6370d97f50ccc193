import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { AgentdError, isAgentdError } from "agentd/client";
import type { CommandLine } from "agentd/plugin";
import type { Changes } from "./changes.js";
import type { WorktreeInfo } from "./routes.js";

const ROUTES = "/plugins/worktree";

/** `agentd diff`. */
export async function diff(cli: CommandLine): Promise<void> {
  const path = `${ROUTES}/sessions/${encodeURIComponent(cli.args[0] ?? "")}/diff`;
  const changes = await cli.client.request<Changes>("GET", path, { query: { max_bytes: 64 << 20 } });
  if (cli.options.json) return cli.printJson(changes);
  if (changes.files.length === 0) return cli.note("no changes");
  if (cli.options.stat)
    return cli.printTable(
      ["STATUS", "LINES", "FILE"],
      changes.files.map((file) => [
        file.status,
        file.additions === null ? "binary" : `+${file.additions} -${file.deletions}`,
        file.path,
      ]),
    );
  const patch = Buffer.concat(changes.files.map((file) => Buffer.from(file.patch ?? "", file.encoding)));
  // A pipe gets the exact bytes, for `git apply`. A terminal must not obey what an agent wrote.
  if (!process.stdout.isTTY) await new Promise((resolve) => process.stdout.write(patch, resolve));
  else for (const line of patch.toString().trimEnd().split("\n")) cli.print(painted(cli, line));
  if (changes.truncated)
    throw new AgentdError("too_large", "the patch is incomplete, as the changes are too large", {
      hint: "Use git in the worktree.",
    });
}

function painted(cli: CommandLine, line: string): string {
  const text = line.replaceAll("\t", "    ").replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd");
  if (line.startsWith("diff ")) return cli.paint("bold", text);
  if (line.startsWith("+")) return cli.paint("green", text);
  return line.startsWith("-") ? cli.paint("red", text) : text;
}

async function listed({ client }: CommandLine): Promise<WorktreeInfo[]> {
  return (await client.request<{ worktrees: WorktreeInfo[] }>("GET", `${ROUTES}/worktrees`)).worktrees;
}

/** `agentd worktrees`. */
export async function list(cli: CommandLine): Promise<void> {
  const worktrees = await listed(cli);
  if (cli.options.json) return cli.printJson({ worktrees });
  if (worktrees.length === 0) return cli.note("no worktrees; `agentd run --worktree BRANCH` makes one");
  cli.printTable(
    ["ID", "BRANCH", "SESSIONS", "UNSAVED", "FOLDER"],
    worktrees.map(({ id, branch, sessions, unsaved, path }) => [
      id,
      branch,
      String(sessions.length),
      unsaved.join(", ") || "-",
      path,
    ]),
  );
}

/** A folder counts only where no id or branch has that name. */
function named(name: string, worktrees: readonly WorktreeInfo[]): WorktreeInfo {
  const byName = worktrees.filter(({ id, branch }) => name === id || name === branch);
  const folder = existsSync(name) ? realpathSync.native(name) : resolve(name);
  const [found, other] = byName.length > 0 ? byName : worktrees.filter(({ path }) => path === folder);
  if (found && !other) return found;
  const hint = "Give an id from `agentd worktrees`.";
  throw found
    ? new AgentdError("invalid_request", `several repositories have a worktree of "${name}"`, { hint })
    : new AgentdError("not_found", `no worktree has the id, branch or folder "${name}"`, { hint });
}

/** `agentd worktree-clean`. */
export async function clean(cli: CommandLine): Promise<void> {
  const [name] = cli.args;
  const force = Boolean(cli.options.force);
  if (force && !name) throw new AgentdError("invalid_request", "--force needs the worktree's branch or id");
  const worktrees = await listed(cli);
  const chosen = name ? [named(name, worktrees)] : worktrees;
  if (chosen.length === 0) return cli.note("no worktrees to remove");
  for (const { id, path } of chosen) {
    try {
      await cli.client.request("DELETE", `${ROUTES}/worktrees/${id}`, { query: { force } });
      cli.print(`removed ${cli.printable(path)}`);
    } catch (error) {
      if (name || !isAgentdError(error) || error.code !== "worktree_kept") throw error;
      cli.note(`kept: ${error.message}`);
    }
  }
}
