import type { ComponentChildren } from "preact";
import { visible } from "../ui/format.js";

const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
const MOST_MARKS = 1000;
const LINE_CHARS = 300;

/** As the daemon's index does, it ignores case and accents. */
const folded = (word: string): string => word.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export function termsOf(search: string): string[] {
  return (search.match(WORD) ?? []).map(folded);
}

/** The words of `text` that begin with a term. */
function* matchesIn(text: string, terms: readonly string[]): Generator<{ from: number; to: number }> {
  if (terms.length === 0) return;
  for (const { 0: word, index } of text.matchAll(WORD)) {
    const plain = folded(word);
    if (terms.some((term) => plain.startsWith(term))) yield { from: index, to: index + word.length };
  }
}

/** One line of `text`, cut so that its first match is within `lead` characters of the start. */
export function excerptOf(text: string, terms: readonly string[], lead: number): string {
  const [first] = matchesIn(text, terms);
  const from = first && first.from > lead ? first.from - Math.floor(lead / 2) : 0;
  const line = text.slice(from, from + LINE_CHARS).trim();
  return (from > 0 ? "…" : "") + line.replace(/\s*\n\s*/g, " ↵ ");
}

export function marked(text: string, terms: readonly string[]): ComponentChildren {
  const parts: ComponentChildren[] = [];
  let done = 0;
  for (const { from, to } of matchesIn(text, terms)) {
    parts.push(visible(text.slice(done, from)), <mark>{text.slice(from, to)}</mark>);
    done = to;
    if (parts.length >= 2 * MOST_MARKS) break;
  }
  return [...parts, visible(text.slice(done))];
}
