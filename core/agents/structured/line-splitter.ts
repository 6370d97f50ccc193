const NEWLINE = 0x0a;
/** A longer line is passed on in pieces, so that a program which never ends one cannot fill the memory. */
const LONGEST_LINE = 64 * 1024 * 1024;

/** A line without its end, and how many bytes of the stream it took. */
export interface Line {
  readonly text: string;
  readonly length: number;
}

/** Cuts a stream into lines, wherever its chunks end. */
export class LineSplitter {
  #pieces: Buffer[] = [];
  #length = 0;

  push(chunk: Buffer): Line[] {
    const lines: Line[] = [];
    for (let from = 0; from < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, from) + 1;
      const piece = chunk.subarray(from, end || chunk.length);
      this.#pieces.push(piece);
      this.#length += piece.length;
      from += piece.length;
      if (end > 0 || this.#length >= LONGEST_LINE) lines.push(this.take());
    }
    return lines;
  }

  /** What has come since the last whole line. It is then forgotten. */
  take(): Line {
    const line = {
      text: Buffer.concat(this.#pieces)
        .toString()
        .replace(/\r?\n$/, ""),
      length: this.#length,
    };
    this.#pieces = [];
    this.#length = 0;
    return line;
  }
}
