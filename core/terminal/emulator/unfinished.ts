const ESC = 0x1b;
const BEL = 0x07;
const CANCELS = new Set([0x18, 0x1a]);
const STRING_OPENERS = new Set([..."PX^_"].map((char) => char.charCodeAt(0)));

/** Past this, only a sequence's beginning is kept: enough for a viewer to swallow its rest. */
const LONGEST_SEQUENCE = 64 * 1024;

export const NOTHING: Uint8Array = new Uint8Array(0);

/** How many bytes at the end of `bytes` are the beginning of a UTF-8 character. */
export function unfinishedCharacter(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] ?? 0;
    if (byte < 0x80) return 0;
    if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? back : 0;
  }
  return 0;
}

/** Follows a stream, and knows the escape sequence that it is in the middle of. */
export class UnfinishedSequence {
  #state: "ground" | "escape" | "intermediate" | "csi" | "osc" | "string" = "ground";
  #bytes: number[] = [];

  get bytes(): Uint8Array {
    return Uint8Array.from(this.#bytes);
  }

  follow(chunk: Uint8Array): void {
    // ESC ends any sequence and starts another, so nothing before the last one matters.
    const last = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).lastIndexOf(ESC);
    if (last >= 0) {
      this.#state = "escape";
      this.#bytes = [ESC];
    }
    for (let at = last + 1; at < chunk.length && this.#state !== "ground"; at++) this.#step(chunk[at] ?? 0);
    if (this.#state === "ground") this.#bytes.length = 0;
  }

  #step(byte: number): void {
    const inText = this.#state === "osc" || this.#state === "string";
    if (CANCELS.has(byte) || (byte === BEL && this.#state === "osc") || (byte >= 0x80 && !inText)) {
      this.#state = "ground";
    }
    // A control character inside a sequence has already been carried out, or is ignored.
    if (this.#state === "ground" || byte < 0x20 || byte === 0x7f) return;
    if (this.#bytes.length < LONGEST_SEQUENCE) this.#bytes.push(byte);
    if (inText) return;

    if (this.#state === "csi") this.#state = byte >= 0x40 ? "ground" : "csi";
    else if (byte < 0x30) this.#state = "intermediate";
    else if (this.#state === "intermediate") this.#state = "ground";
    else if (byte === 0x5b) this.#state = "csi";
    else if (byte === 0x5d) this.#state = "osc";
    else this.#state = STRING_OPENERS.has(byte) ? "string" : "ground";
  }
}
