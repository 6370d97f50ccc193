import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { count, visible } from "../ui/format.js";

const LONGEST_SHOWN = 12_000;
const FENCE = /^[ \t]*(`{3,}|~{3,})([^`]*)$/;
const INLINE = /(`[^`\n]+`|\*\*[^*\n]+\*\*|^#{1,6} .+$)/m;
const COLOURS = /\x1b\[[\d;]*m/g;

/** A program's or an agent's text, without its colours, and with other hidden characters spelled out. */
export function readable(text: string): string {
  return visible(text.replace(COLOURS, "").replaceAll("\r\n", "\n"));
}

function inlineOf(text: string): ComponentChildren[] {
  return text.split(INLINE).map((piece, index) => {
    if (index % 2 === 0) return piece;
    if (piece.startsWith("`")) return <code key={index}>{piece.slice(1, -1)}</code>;
    const inner = piece.startsWith("#") ? piece.replace(/^#+ /, "") : piece.slice(2, -2);
    return <strong key={index}>{inner}</strong>;
  });
}

/** Stretches of lines. `fence` is what opened one that is code. */
function blocksOf(text: string): { fence?: string; lines: string[] }[] {
  let block: { fence?: string; lines: string[] } = { lines: [] };
  const blocks = [block];
  for (const line of text.split("\n")) {
    const [, fence, rest] = FENCE.exec(line) ?? [];
    if (fence && (!block.fence || (fence.startsWith(block.fence) && !rest?.trim()))) {
      block = { fence: block.fence ? undefined : fence, lines: [] };
      blocks.push(block);
    } else block.lines.push(line);
  }
  return blocks;
}

/** What was said, as text. With `isStyled`, Markdown's code, bold and headings are set off; links and HTML never are. */
export function Prose({ text, isStyled }: { text: string; isStyled?: boolean }): VNode {
  const [isWhole, setWhole] = useState(text.length <= LONGEST_SHOWN);
  const shown = readable(isWhole ? text : `${text.slice(0, LONGEST_SHOWN)}…`);
  return (
    <div class="prose">
      {!isStyled && <p>{shown}</p>}
      {isStyled &&
        blocksOf(shown).map(({ fence, lines }, index) => {
          const body = lines.join("\n");
          if (fence) return <pre key={index}>{body}</pre>;
          return body.trim() && <p key={index}>{inlineOf(body.replace(/^\n+/, "").trimEnd())}</p>;
        })}
      {!isWhole && (
        <button type="button" class="talk-more" data-unfolds onClick={() => setWhole(true)}>
          Show all {count(text.length, "character")}
        </button>
      )}
    </div>
  );
}
