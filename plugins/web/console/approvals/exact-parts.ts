/** A piece of a command: its own characters, or a mark that stands for what could not be seen. */
export interface Part {
  readonly text: string;
  readonly as: "itself" | "line-end" | "mark";
}

const SUSPECT = new RegExp(
  [
    // Enough blank space to push something out of sight, or to pass for a line's end.
    String.raw`(?<gap>(?:[ \t]*\n){4,}|[ \t]{24,})`,
    String.raw`(?<end>\n)`,
    // What draws nothing, looks like a space and is none, or piles up over its neighbours.
    String.raw`(?:(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+|\p{M}{3,}`,
  ].join("|"),
  "gu",
);

function gapParts(gap: string): Part[] {
  const lines = gap.split("\n").length - 1;
  if (lines === 0) return [{ text: `${gap.length} blanks`, as: "mark" }];
  return [
    { text: `${lines} line ends`, as: "mark" },
    { text: "\n", as: "itself" },
  ];
}

/** Control characters go by their keys, as they are mostly input for a program. */
function nameOf(char: string): string {
  const code = char.codePointAt(0) ?? 0;
  if (char === "\r") return "Return";
  if (char === "\x1b") return "Esc";
  if (code < 0x20) return `Ctrl-${String.fromCharCode(code + 0x40)}`;
  return `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Splits text so that every character of it can be accounted for by eye. */
export function exactParts(text: string): Part[] {
  const parts: Part[] = [];
  let from = 0;
  for (const { 0: found, index, groups } of text.matchAll(SUSPECT)) {
    if (index > from) parts.push({ text: text.slice(from, index), as: "itself" });
    if (groups?.gap) parts.push(...gapParts(found));
    else
      parts.push(
        groups?.end
          ? { text: found, as: "line-end" }
          : { text: [...found].map(nameOf).join(" "), as: "mark" },
      );
    from = index + found.length;
  }
  return [...parts, { text: text.slice(from), as: "itself" }];
}
