import { relative } from "node:path";
import type { AgentAction } from "agentd/plugin";
import { type PermissionDialog, squeezed } from "../terminal/index.js";

const inside = (line: string) => line.replace(/^\s*│ ?|\s*│\s*$/g, "");

/** Whether `shown` is `path`, of which the CLI may have replaced parts with dots. */
function isPath(shown: string, path: string): boolean {
  const [head = "", ...later] = shown.split("...");
  const tail = later.pop();
  if (tail === undefined) return shown === path;
  if (!path.startsWith(head)) return false;
  let from = head.length;
  for (const part of later) {
    const at = path.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return path.slice(from).endsWith(tail);
}

/** Reads a box that asks leave to use a tool. Undefined if it is another dialog. */
export function permissionIn(box: readonly string[], cwd: string | undefined): PermissionDialog | undefined {
  const lines = box.map(inside);
  const choices = lines.findLastIndex((line) => /^[● ] 1\. Allow once$/.test(line));
  const heading = lines.find((line) => line.startsWith("? "))?.replace(/^\? +|\s+\d+ of \d+$/g, "");
  if (choices < 0 || heading === undefined) return undefined;
  const close = lines.slice(0, choices).findLastIndex((line) => line.startsWith("╰─"));
  const open = lines.slice(0, close).findLastIndex((line) => line.startsWith("╭─"));
  const body = close > 0 && open >= 0 ? lines.slice(open + 1, close).map(inside) : [];
  const question = squeezed(lines.slice(close + 1, choices).join(""));
  const isShell = question.includes(squeezed("Allow execution of [Shell]?"));
  // Only a single line is known exactly: a line's end may be the command's or the box's.
  const whole =
    isShell && body.length === 1 && !/\bhidden\b/.test(body.join()) ? body.join().trim() : undefined;
  const file = /^(?:WriteFile\s*Writing to (.*)|Edit\s*Create (.*)|Edit\s*([^:]*):)/
    .exec(heading)
    ?.slice(1)
    .join("");
  const urls = lines.slice(lines.indexOf("URLs to fetch:") + 1, choices).join("");

  const isAbout = (action: AgentAction): boolean => {
    switch (action.kind) {
      case "shell":
        if (whole !== undefined) return whole === action.command.trim();
        return isShell && squeezed(body.join("")) === squeezed(action.command);
      case "edit":
        return file !== undefined && action.paths.every((path) => isPath(file, relative(cwd ?? "/", path)));
      case "fetch":
        return squeezed(urls) === squeezed(`- ${action.url} Do you want to proceed?`);
      default:
        return action.kind === "tool" && !isShell && `${heading} `.startsWith(`${action.name} `);
    }
  };

  return {
    kind: "permission",
    reason: `it asks leave for: ${heading}`,
    allow: ["1"],
    deny: ["\x1b"],
    isAbout,
    action: whole === undefined ? undefined : { kind: "shell", command: whole },
  };
}
