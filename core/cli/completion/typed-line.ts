/** A command line that stops at the cursor, perhaps inside quotes. */
export interface TypedLine {
  /** The words before the one at the cursor, without their quotes. */
  readonly words: readonly string[];
  /** As much of that one as there is. */
  readonly current: string;
  /** The quote that is still open. */
  readonly quote: "'" | '"' | undefined;
  /** It ends in a backslash that has nothing to escape yet. */
  readonly isEscaping: boolean;
}

/** Splits a line into words as a shell does, and expands nothing. */
export function readLine(line: string): TypedLine {
  const words: string[] = [];
  let word: string | undefined;
  let quote: TypedLine["quote"];
  let isEscaping = false;
  for (const char of line) {
    if (isEscaping) {
      isEscaping = false;
      if (char !== "\n") word = `${word ?? ""}${quote && !'$`"\\'.includes(char) ? "\\" : ""}${char}`;
    } else if (char === "\\" && quote !== "'") isEscaping = true;
    else if (char === quote) quote = undefined;
    else if (!quote && (char === "'" || char === '"')) [quote, word] = [char, word ?? ""];
    else if (quote || !" \t\n".includes(char)) word = (word ?? "") + char;
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return { words, current: word ?? "", quote, isEscaping };
}

/** What to type after the line, so that bash reads it as exactly `rest`. Bash closes an open quote itself. */
export function continuation({ quote, isEscaping }: TypedLine, rest: string): string {
  const escaped =
    quote === "'"
      ? rest.replaceAll("'", "'\\''")
      : quote === '"'
        ? rest.replace(/[$`"\\]/g, "\\$&").replaceAll("!", '"\\!"')
        : rest.replace(/[^\w./:=@%+,\-\u0080-\uffff]/g, "\\$&");
  const text = isEscaping ? escaped.replace(/^\\/, "") : escaped;
  // After a quote, bash takes the word for closed, and adds none.
  return quote && text.endsWith(quote) ? text + quote : text;
}
