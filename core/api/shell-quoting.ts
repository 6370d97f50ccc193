const inQuotes = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** One word for a POSIX shell, quoted only where it has to be. */
export function quoted(word: string): string {
  // The first test settles most words, and the second is slow to compile.
  const isBare = /^[\w./-]+$/.test(word) || /^(?!=)[\p{L}\p{N}_./:=@%+,-]+$/u.test(word);
  return isBare ? word : inQuotes(word);
}

/** An argument list as a line for a POSIX shell. No word of it is read as an assignment. */
export function shellLine(command: readonly string[]): string {
  return command.map((word) => (/^[\w./:-]+$/.test(word) ? word : inQuotes(word))).join(" ");
}
