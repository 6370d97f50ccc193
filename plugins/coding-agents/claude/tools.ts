import { type AgentAction, type Json, z } from "agentd/plugin";

/** A tool's input. */
export const inputSchema = z.record(z.string(), z.json());
type Input = z.output<typeof inputSchema>;

/** It asks a person, so no policy can answer it. */
export const QUESTION_TOOL = "AskUserQuestion";

const EDITORS = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
const READERS = ["Read", "Glob", "Grep"];
// biome-ignore format: a list
const TELLING_FIELDS = [
  "command", "file_path", "notebook_path", "url", "pattern", "query", "skill", "description", "plan",
];

function firstText(input: Input, fields: readonly string[]): string | undefined {
  return fields.map((field) => input[field]).find((value: Json | undefined) => typeof value === "string");
}

/** What a reader wants to see of a call. */
export function summaryOf(input: Input): string | undefined {
  return firstText(input, TELLING_FIELDS);
}

/** What Claude Code asks leave to do. `cwd` is where its shell now stands, if that is known. */
export function actionOf(name: string, input: Input, cwd?: string): AgentAction {
  const { command, url } = input;
  const path = firstText(input, ["file_path", "notebook_path", "path"]);
  if ((name === "Bash" || name === "Monitor") && typeof command === "string")
    return { kind: "shell", command, ...(cwd && { cwd }) };
  if (EDITORS.includes(name) && path) return { kind: "edit", paths: [path] };
  if (READERS.includes(name) && path) return { kind: "read", paths: [path] };
  if (name === "WebFetch" && typeof url === "string") return { kind: "fetch", url };
  // What agentd's own tools do is put to policy when they do it. A longer name is another server's.
  const isOwn = /^mcp__agentd__[a-z]+(_[a-z]+)*$/.test(name);
  return { kind: "tool", name, input, ...(isOwn && { risk: "safe" }) };
}
