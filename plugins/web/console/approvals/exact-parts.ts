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

const codesOf = (text: string): string =>
  [...text].map((char) => `U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`).join(" ");

/** Splits text so that every character of it can be accounted for by eye. */
export function exactParts(text: string): Part[] {
  const parts: Part[] = [];
  let from = 0;
  for (const { 0: found, index, groups } of text.matchAll(SUSPECT)) {
    if (index > from) parts.push({ text: text.slice(from, index), as: "itself" });
    if (groups?.gap) parts.push(...gapParts(found));
    else parts.push(groups?.end ? { text: found, as: "line-end" } : { text: codesOf(found), as: "mark" });
    from = index + found.length;
  }
  return [...parts, { text: text.slice(from), as: "itself" }];
}
