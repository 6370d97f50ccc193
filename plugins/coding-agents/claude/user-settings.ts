import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { type AgentSession, z } from "agentd/plugin";
import { valueOfFlag } from "./arguments.js";

const settingsSchema = z.object({
  statusLine: z.object({ command: z.string() }).catchall(z.json()).optional().catch(undefined),
  permissions: z.object({ defaultMode: z.string().optional() }).optional().catch(undefined),
});

type Settings = z.output<typeof settingsSchema>;

/** `source` is a file, or with `--settings` the JSON itself. */
function read(source: string, cwd: string): Settings {
  try {
    const text = source.trimStart().startsWith("{") ? source : readFileSync(resolve(cwd, source), "utf8");
    return settingsSchema.parse(JSON.parse(text.trim()));
  } catch {
    // Most of these files do not exist, and Claude Code tells the user of a broken one itself.
    return {};
  }
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** What the user has set of the two things that agentd would set. It only reads, and in Claude Code's order. */
export function userSettings({ args, cwd = "." }: AgentSession, env: Readonly<Record<string, string>>) {
  const home = env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? homedir(), ".claude");
  const files = {
    user: [join(home, "settings.json")],
    project: [join(cwd, ".claude/settings.json")],
    local: [cwd, repositoryOf(cwd) ?? cwd].map((folder) => join(folder, ".claude/settings.local.json")),
  };
  const wanted = valueOfFlag(args, "--setting-sources")?.split(/\s*,\s*/);
  const sources = Object.entries(files).flatMap(([name, paths]) =>
    wanted?.includes(name) === false ? [] : paths,
  );
  const given = valueOfFlag(args, "--settings");
  const layers = [...sources, ...(given ? [given] : [])].map((source) => read(source, cwd));
  return {
    statusLine: layers.findLast(({ statusLine }) => statusLine)?.statusLine,
    hasMode: layers.some(({ permissions }) => permissions?.defaultMode),
  };
}
