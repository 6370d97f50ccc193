import { type Arguments, isNamed } from "./risk/arguments.js";
import { nameOf } from "./risk/program-name.js";
import type { CommandPart, Part } from "./risk/rating.js";
import { matchesWildcard } from "./risk/wildcard.js";
import { isKnown, type Word } from "./risk/word.js";

/** A pattern's words. Quotes keep spaces in one, and `*` is any text inside them too. */
function termsOf(pattern: string): string[] {
  const terms = pattern.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return terms.map((term) => term.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** No argument can hold it, so a word with a space in it cannot pass for two. */
const SEPARATOR = "\0";

/** Matches word for word, except that a `*` may run on over several words, and a closing one over none. */
function matchesLine(terms: readonly string[], words: readonly Word[]): boolean {
  const line = words.map(({ text }) => text).join(SEPARATOR);
  return (
    matchesWildcard(terms.join(SEPARATOR), line) ||
    (terms.at(-1) === "*" && matchesWildcard(terms.slice(0, -1).join(SEPARATOR), line))
  );
}

/** `build/*` is meant as what is in that folder, and not as `build/../src` or `build/a src`. */
function leavesFolder(terms: readonly string[], words: readonly Word[]): boolean {
  if (!terms.some((term) => /\/.*\*/.test(term))) return false;
  const hasMore = words.length > terms.length && !terms.includes("*");
  return hasMore || words.some(({ text }) => /\/\.\.(\/|$)/.test(text));
}

/** Whether an allow pattern covers a part: exactly as written, and only if every word is static. */
export function allows(pattern: string, part: Part): boolean {
  if (part.kind !== "command") return false;
  const terms = termsOf(pattern);
  const covers = (some: readonly string[], words: readonly Word[]): boolean =>
    words.every(({ isStatic }) => isStatic) && !leavesFolder(some, words) && matchesLine(some, words);
  if (!part.isRemote && covers(terms, part.words)) return true;
  // `sudo apt-get install *` spells out the wrapped command too, as `sudo *` does not.
  const start = terms.indexOf(part.words[0]?.text ?? "", 1);
  return (
    start > 0 && covers(terms.slice(start), part.words) && part.wrappers.some((words) => covers(terms, words))
  );
}

function hasOptionLike({ options }: Arguments, term: string): boolean {
  const [name = term] = term.split("=");
  const has = (wanted: string): boolean =>
    options.some((option) => isNamed(option, wanted) || matchesWildcard(wanted, option.name));
  return has(name) || (/^-\w{2,}$/.test(name) && [...name.slice(1)].every((letter) => has(`-${letter}`)));
}

/** The first term must be the subcommand, so that `git push` does not catch `git stash push`. */
function hasOperands({ args }: CommandPart, terms: readonly string[]): boolean {
  const values = new Set(args.options.map(({ value }) => value?.text));
  const isValue = (term: string, at: number): boolean =>
    terms[at - 1]?.startsWith("-") === true &&
    [...values].some((value) => value && matchesWildcard(term, value));
  const wanted = terms.filter((term, at) => !term.startsWith("-") && !isValue(term, at));
  let next = 0;
  return wanted.every((term, at) => {
    if (term === "*") return true;
    for (const operand of args.operands.slice(next)) {
      next++;
      if (matchesWildcard(term, operand.text) || !isKnown(operand)) return true;
      if (at === 0 && !operand.mayBeValue) return false;
    }
    return false;
  });
}

/** Whether an ask or deny pattern catches a part, however that is spelled and whatever follows. */
export function catches(pattern: string, part: Part): boolean {
  const terms = termsOf(pattern);
  const [program, ...rest] = terms;
  if (program === undefined) return false;
  if (matchesLine([...terms, "*"], part.words) || matchesLine(terms, part.words)) return true;
  return (
    part.kind === "command" &&
    matchesWildcard(nameOf(program), part.program) &&
    rest.filter((term) => term.startsWith("-")).every((term) => hasOptionLike(part.args, term)) &&
    hasOperands(part, rest)
  );
}
