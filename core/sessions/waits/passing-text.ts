import { withoutSequences } from "../../api/sequences.js";

const MOST_BYTES = 8 * 1024 * 1024;
const CONTROLS = /[\0-\b\v-\x1f]/g;

/** Output since the last look at the screen. A flood scrolls lines out of the history before they are seen. */
export class PassingText {
  #chunks: Buffer[] = [];
  #bytes = 0;

  get isFull(): boolean {
    return this.#bytes > MOST_BYTES / 4;
  }

  add(bytes: Buffer): void {
    this.#chunks.push(bytes);
    this.#bytes += bytes.length;
    while (this.#bytes > MOST_BYTES && this.#chunks.length > 1)
      this.#bytes -= this.#chunks.shift()?.length ?? 0;
  }

  /** Takes the whole lines as plain text, if they may have filled more than `rows` rows. Else gives "". */
  take(rows: number, cols: number): string {
    const all = Buffer.concat(this.#chunks);
    const end = all.lastIndexOf("\n") + 1;
    const unfinished = Buffer.from(all.subarray(Math.max(end, all.length - 4096)));
    this.#chunks = [unfinished];
    this.#bytes = unfinished.length;
    if (end === 0) return "";

    const text = all.toString("utf8", 0, end - 1);
    let lines = Math.ceil(all.length / cols);
    for (let at = 0; at >= 0 && lines <= rows; at = text.indexOf("\n", at + 1)) lines++;
    return lines > rows ? withoutSequences(text).replace(CONTROLS, "") : "";
  }
}
