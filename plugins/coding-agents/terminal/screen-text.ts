/** Text without what a terminal's layout adds or moves: white space, and the sides of boxes. */
export function squeezed(text: string): string {
  return text.replace(/[\s│┃]/g, "");
}
