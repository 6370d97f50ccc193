import type { ChangedFile } from "./diff.js";

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

export interface Line {
  readonly kind: "added" | "removed" | "same" | "hunk" | "note";
  readonly text: string;
  readonly before?: number;
  readonly after?: number;
}

function textOf({ patch, encoding }: ChangedFile): string {
  if (patch === null || encoding === "utf8") return patch ?? "";
  const binary = atob(patch);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new TextDecoder().decode(bytes);
}

/** A file's Git patch as numbered lines. Of its header, only a change of mode is kept. */
export function linesOf(file: ChangedFile): Line[] {
  const lines: Line[] = [];
  let [before, after, isInHunk] = [0, 0, false];
  for (const line of textOf(file).split("\n").slice(0, -1)) {
    if (line === "GIT binary patch") break;
    const hunk = HUNK.exec(line);
    const [sign, text] = [line[0], line.slice(1)];
    if (hunk) {
      [before, after, isInHunk] = [Number(hunk[1]), Number(hunk[2]), true];
      lines.push({ kind: "hunk", text: line });
    } else if (line.startsWith("diff --git ")) isInHunk = false;
    else if (!isInHunk) {
      if (/^(old|new) mode /.test(line)) lines.push({ kind: "note", text: line });
    } else if (sign === "+") lines.push({ kind: "added", text, after: after++ });
    else if (sign === "-") lines.push({ kind: "removed", text, before: before++ });
    else if (sign === "\\") lines.push({ kind: "note", text: text.trim() });
    else lines.push({ kind: "same", text, before: before++, after: after++ });
  }
  return lines;
}
