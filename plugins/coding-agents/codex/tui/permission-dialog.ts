import type { AgentAction } from "agentd/plugin";
import { type PermissionDialog, squeezed } from "../../terminal/index.js";

const YES = /^[› ] 1\. Yes, proceed \(y\)/;
const ALLOW_TOOL = /^ {2}[› ] 1\. Allow\b/;
const HEADING = /^ {2}Would you like to (run|make) /;
const TOOL_QUESTION = /Allowthe(.+?)MCPservertoruntool"(.+?)"\?/g;
/** It stands for the rest of a request that does not fit. */
const CUT = /^ {2}\[… \d+ lines\]/;

type IsAbout = PermissionDialog["isAbout"];

function aboutCommand(body: readonly string[], isCut: boolean): IsAbout {
  const start = body.findIndex((line, index) => line.startsWith("  $ ") && !body[index - 1]?.trim());
  const whole = squeezed(body.join(""));
  const beginning = start < 0 ? undefined : squeezed(body.slice(start).join(""));
  return (action) => {
    if (action.kind !== "shell") return false;
    const command = `$${squeezed(action.command)}`;
    return isCut ? beginning !== undefined && command.startsWith(beginning) : whole.endsWith(command);
  };
}

function aboutFiles(body: readonly string[]): IsAbout {
  const shown = squeezed(body.join("")).split("Destination:").slice(1);
  return (action) =>
    (action.kind === "edit" || action.kind === "delete") &&
    shown.length > 0 &&
    shown.every((path) => action.paths.map(squeezed).includes(path));
}

function aboutTool(body: readonly string[]): IsAbout {
  const [, server, tool] = [...squeezed(body.join("")).matchAll(TOOL_QUESTION)].at(-1) ?? [];
  const plain = (name: string) => name.replace(/\W/g, "_");
  return (action: AgentAction) =>
    action.kind === "tool" && plain(action.name) === plain(`mcp__${server}__${tool}`);
}

/**
 * In a teammate's short pane only the heading shows. Every such dialog has had a hook, so any request of that kind may
 * be taken to fit: two that fit get no answer.
 */
function aboutHidden(body: readonly string[]): IsAbout | undefined {
  const headings = body.flatMap((line) => HEADING.exec(line)?.[1] ?? []);
  if (headings.length !== 1 || body.some((line) => /^ {2}(\$ |Destination:)/.test(line))) return undefined;
  return ({ kind }) => (headings[0] === "run" ? kind === "shell" : kind === "edit" || kind === "delete");
}

/** The request for permission that a dialog shows, if it is one. Escape refuses it, which mostly ends the turn. */
export function permissionIn(lines: readonly string[]): PermissionDialog | undefined {
  const choices = lines.findLastIndex((line) => YES.test(line) || ALLOW_TOOL.test(line));
  if (choices < 0) return undefined;
  const above = lines.slice(0, choices);
  const dialog = { kind: "permission", reason: "Codex asks for permission", deny: ["\x1b"] } as const;
  if (!YES.test(lines[choices] ?? "")) return { ...dialog, allow: ["1"], isAbout: aboutTool(above) };
  const isCut = CUT.test(above.at(-1) ?? "");
  const body = isCut ? above.slice(0, -1) : above;
  const heading = body.findLastIndex((line) => HEADING.test(line));
  if (heading < 0) return undefined;
  const isHidden = isCut && aboutHidden(body);
  if (isHidden) return { ...dialog, allow: ["y"], isAbout: isHidden };
  // A command may hold text that looks like any heading, so it is looked for whatever the heading says.
  const isCommand = aboutCommand(body, isCut);
  const isPatch = aboutFiles(body.slice(heading));
  return { ...dialog, allow: ["y"], isAbout: (action) => isCommand(action) || isPatch(action) };
}
