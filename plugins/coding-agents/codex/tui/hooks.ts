import { resolve } from "node:path";
import { type AgentAction, z } from "agentd/plugin";
import { patchAction } from "../tools.js";

export const hookSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string(),
  turn_id: z.string(),
  transcript_path: z.string().nullish(),
  /** For a command, the folder that it would run in. */
  cwd: z.string(),
  /** Set in a subagent. */
  agent_id: z.string().nullish(),
  tool_name: z.string().default("tool"),
  tool_input: z.json().optional(),
});

export type Hook = z.output<typeof hookSchema>;

const commandSchema = z.object({ command: z.string() });
const PATCHED_FILE = /^\s*\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/;

/** What a `PermissionRequest` hook asks for. */
export function actionOf({ tool_name: name, tool_input: input, cwd }: Hook): AgentAction {
  const command = commandSchema.safeParse(input).data?.command;
  if (command !== undefined && name === "Bash") return { kind: "shell", command, cwd };
  if (command === undefined || name !== "apply_patch") return { kind: "tool", name, input };
  return patchAction(
    command.split("\n").flatMap((line) => {
      const [, verb, path] = PATCHED_FILE.exec(line.trimEnd()) ?? [];
      return path ? [{ path: resolve(cwd, path), isDeleted: verb === "Delete File" }] : [];
    }),
  );
}
