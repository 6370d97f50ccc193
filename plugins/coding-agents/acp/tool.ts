import { type AgentAction, type Json, quoted, z } from "agentd/plugin";
import { type ToolUpdate, textOf } from "./protocol.js";

/** All that has been said of a tool call so far. */
export const toolSchema = z.object({
  title: z.string(),
  name: z.string().nullable(),
  kind: z.string(),
  paths: z.array(z.string()),
  input: z.custom<Json>(),
  content: z.string(),
  logged: z.boolean(),
});
export type Tool = z.output<typeof toolSchema>;

const UNKNOWN: Tool = {
  title: "",
  name: null,
  kind: "other",
  paths: [],
  input: null,
  content: "",
  logged: false,
};

export function updated(tool: Tool = UNKNOWN, update: ToolUpdate): Tool {
  const paths = [...(update.locations ?? []), ...(update.content ?? [])].flatMap(({ path }) => path ?? []);
  const content = update.content
    ?.map((part) => (part.content ? textOf(part.content) : part.path && `Changes to ${part.path}`))
    .filter(Boolean)
    .join("\n");
  return {
    title: update.title ?? tool.title,
    name: update.name ?? tool.name,
    kind: update.kind ?? tool.kind,
    // None is forgotten, as policy has to see each.
    paths: [...new Set([...tool.paths, ...paths])],
    input: update.rawInput ?? tool.input,
    content: content ?? tool.content,
    logged: tool.logged,
  };
}

export const nameOf = (tool: Tool) => tool.name ?? (tool.kind === "other" ? "tool" : tool.kind);

/** The protocol leaves a tool's input to each agent. These are the usual names. */
const commandSchema = z.object({
  command: z.union([z.string(), z.array(z.string()).transform((words) => words.map(quoted).join(" "))]),
  cwd: z.string().nullish(),
  workdir: z.string().nullish(),
});
const fetchSchema = z.object({ url: z.string() });

/** A title is never taken for a command: it is prose, or may be cut short, and would be rated too low. */
export function actionOf(tool: Tool): AgentAction {
  const { kind, paths, input } = tool;
  const shell = kind === "execute" ? commandSchema.safeParse(input).data : undefined;
  if (shell) return { kind: "shell", command: shell.command, cwd: shell.cwd ?? shell.workdir ?? undefined };
  const fetch = kind === "fetch" ? fetchSchema.safeParse(input).data : undefined;
  if (fetch) return { kind: "fetch", url: fetch.url };
  if (paths.length > 0) {
    if (kind === "read" || kind === "search") return { kind: "read", paths };
    if (kind === "edit" || kind === "move") return { kind: "edit", paths };
    if (kind === "delete") return { kind, paths };
  }
  return { kind: "tool", name: tool.title || nameOf(tool), input: input ?? undefined };
}
