import { basename } from "node:path";
import type { AgentAction } from "agentd/plugin";
import { type PermissionDialog, squeezed } from "../terminal/index.js";

/** A dialog's parts, squeezed. On a small screen the heading scrolls away first, and then the top of the subject. */
interface Parts {
  readonly heading: string | undefined;
  /** What stands between the dashed rules, such as the command. */
  readonly subject: string;
  readonly question: string;
}

const FILE_QUESTION = /^Doyouwantto(?:create|overwrite|makethiseditto|.*cell(?:into|from))(.+)\?$/;

function partsOf(lines: readonly string[], isWhole: boolean, question: string): Parts {
  const rules = lines.flatMap((line, index) => (/^╌{3}/.test(line) ? [index] : []));
  const [top, bottom] = rules.length > 1 ? [rules[0], rules.at(-1)] : [-1, rules[0] ?? 0];
  const heading = isWhole ? lines.slice(0, rules[0]).join("") : undefined;
  const subject = lines.slice((top ?? -1) + 1, bottom).join("");
  return { heading: heading && squeezed(heading), subject: squeezed(subject), question: squeezed(question) };
}

function fitsTool({ name, input }: Extract<AgentAction, { kind: "tool" }>, { heading, subject }: Parts) {
  if (heading === undefined) return true;
  const server = /^mcp__(.+?)__/.exec(name)?.[1];
  if (!server) return !/^(Bashcommand|Readfile)|\(MCP\)/.test(heading);
  // A tool may go by a title here, so its arguments tell one call from another.
  const words = Object.values(Object(input)).filter((value) => /^[\w./-]{1,40}$/.test(String(value)));
  const shown = words.filter((value) => typeof value === "string");
  return heading.includes("(MCP)") && shown.every((word) => subject.includes(word));
}

/** Every such dialog has had a hook. So what is out of sight may be taken to fit: two requests that fit get no answer. */
function fits(action: AgentAction, parts: Parts): boolean {
  const { heading, subject, question } = parts;
  const file = FILE_QUESTION.exec(question)?.[1];
  if (file) {
    // `sed -i` is shown as the edit that it would make.
    if (action.kind === "shell")
      return /^\s*sed\s/.test(action.command) && squeezed(action.command).includes(file);
    return action.kind === "edit" && action.paths.some((path) => squeezed(basename(path)) === file);
  }
  if (question.includes("fetch"))
    return action.kind === "fetch" && (!heading || subject.startsWith(`url:${squeezed(action.url)}prompt:`));
  if (question !== "Doyouwanttoproceed?") return false;
  switch (action.kind) {
    case "shell":
      return heading ? squeezed(action.command) === subject : squeezed(action.command).endsWith(subject);
    case "read": {
      const shown = /^Read\((?:~|\.\.\/)*(.*?)(·.*)?\)$/.exec(subject)?.[1];
      const path = squeezed(action.paths[0] ?? "");
      if (shown) return path.endsWith(shown);
      return !heading || (heading.startsWith("Read") && subject.includes(basename(path)));
    }
    case "tool":
      return fitsTool(action, parts);
    default:
      return false;
  }
}

/** `lines` are those below the dialog's top rule, which `isWhole` says is on the screen. */
export function permissionDialog(lines: readonly string[], isWhole: boolean): PermissionDialog | undefined {
  const first = lines.findLastIndex((line) => /^ (❯| ) 1\. /.test(line));
  const asking = lines
    .slice(0, Math.max(first, 0))
    .findLastIndex((line) => line.startsWith(" Do you want to"));
  const yes = lines.slice(first).flatMap((line) => /^ [❯ ] (\d)\. Yes$/.exec(line)?.[1] ?? []);
  if (asking < 0 || yes.length !== 1) return undefined;
  const question = lines.slice(asking, first).join("").trim();
  const parts = partsOf(lines.slice(0, asking), isWhole, question);
  return {
    kind: "permission",
    reason: `it asks: ${question}`,
    allow: yes,
    deny: ["\x1b"],
    isAbout: (action) => fits(action, parts),
  };
}
