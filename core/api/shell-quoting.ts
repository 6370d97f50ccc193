/** One word for a POSIX shell, quoted only where it has to be. */
export function quoted(word: string): string {
  // The first test settles most words, and the second is slow to compile.
  const isBare = /^[\w./-]+$/.test(word) || /^(?!=)[\p{L}\p{N}_./:=@%+,-]+$/u.test(word);
  return isBare ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
