import { PlainText } from "./plain-text.js";

/** What a piece costs beyond its bytes, so that a million tiny ones are bounded too. */
const PIECE_WEIGHT = 256;

/** Plain text that has not been parsed yet, in the pieces in which it came. */
export class HeldText {
  readonly #plain = new PlainText();
  readonly #pieces: { readonly bytes: Uint8Array; readonly lines: number }[] = [];
  /** Its line feeds. */
  lines = 0;
  weight = 0;

  get pieces(): Uint8Array[] {
    return this.#pieces.map(({ bytes }) => bytes);
  }

  /** The line feeds that follow the oldest piece. */
  get laterLines(): number {
    return this.lines - (this.#pieces[0]?.lines ?? 0);
  }

  /** Gives false, from then on, for output that is not plain. */
  add(bytes: Uint8Array): boolean {
    const lines = this.#plain.count(bytes);
    if (lines === undefined) return false;
    this.#pieces.push({ bytes, lines });
    this.lines += lines;
    this.weight += bytes.length + PIECE_WEIGHT;
    return true;
  }

  takeOldest(): Uint8Array | undefined {
    const oldest = this.#pieces.shift();
    if (!oldest) return undefined;
    this.lines -= oldest.lines;
    this.weight -= oldest.bytes.length + PIECE_WEIGHT;
    return oldest.bytes;
  }
}
