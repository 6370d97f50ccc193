import { StringDecoder } from "node:string_decoder";
import { SEQUENCE, splitUnfinished } from "../api/sequences.js";

const MOST_BYTES = 1024 * 1024;
/** With the note between them, head and tail stay within the limit. */
const HALF = MOST_BYTES / 2 - 64;
const LONGEST_LINE = 64 * 1024;
const CONTROLS = new RegExp(`${SEQUENCE.source}|[\\0-\\x08\\x0b-\\x1f\\x7f]`, "g");

/** A command's output as plain text. A line that is redrawn, as a progress bar is, counts as it was left. */
export class Output {
  readonly #decoder = new StringDecoder("utf8");
  #unfinished = "";
  #line = "";
  #column = 0;
  #head = "";
  #tail = "";
  #bytes = 0;

  constructor(earlier = "") {
    this.#write(earlier);
  }

  add(bytes: Buffer): void {
    const [whole, unfinished] = splitUnfinished(this.#unfinished + this.#decoder.write(bytes));
    this.#unfinished = unfinished;
    const text = whole.replaceAll("\r\n", "\n");
    let at = 0;
    for (const { 0: control, index } of text.matchAll(CONTROLS)) {
      this.#write(text.slice(at, index));
      this.#obey(control);
      at = index + control.length;
    }
    this.#write(text.slice(at));
  }

  /** Past 1 MiB, the head and the tail. */
  read(): { output: string; truncated: boolean } {
    const line = this.#drawn;
    const bytes = this.#bytes + Buffer.byteLength(line);
    if (bytes <= MOST_BYTES) return { output: this.#head + line, truncated: false };
    const head = Buffer.from(this.#head)
      .toString("utf8", 0, HALF)
      .replace(/\ufffd$/, "");
    const tail = Buffer.from(this.#tail + line)
      .subarray(-HALF)
      .toString()
      .replace(/^\ufffd{1,3}/, "");
    const leftOut = bytes - Buffer.byteLength(head) - Buffer.byteLength(tail);
    return { output: `${head}\n[${leftOut} bytes left out]\n${tail}`, truncated: true };
  }

  /** The last line, without the characters of which half was overwritten. */
  get #drawn(): string {
    return this.#line.replace(/\p{Surrogate}/gu, "");
  }

  #write(text: string): void {
    const [first, last] = [text.indexOf("\n"), text.lastIndexOf("\n")];
    this.#overwrite(first < 0 ? text : text.slice(0, first));
    if (first >= 0) {
      this.#keep(this.#drawn + text.slice(first, last + 1));
      this.#overwrite(text.slice(last + 1));
    }
    if (this.#line.length > LONGEST_LINE) this.#keep(this.#drawn);
  }

  #overwrite(text: string): void {
    const [line, column] = [this.#line, this.#column];
    if (text === "") return;
    this.#column += text.length;
    this.#line =
      column === line.length
        ? line + text
        : line.slice(0, column).padEnd(column) + text + line.slice(this.#column);
  }

  #obey(control: string): void {
    if (control === "\r") this.#column = 0;
    else if (control === "\b") this.#column = Math.max(0, this.#column - 1);
    else if (control.endsWith("m")) return;
    const [, digits, letter] = /^\x1b\[(\d{0,3})([CDGK])$/.exec(control) ?? [];
    const count = Number(digits) || 1;
    if (letter === "C") this.#column = Math.min(this.#column + count, LONGEST_LINE);
    else if (letter === "D") this.#column = Math.max(0, this.#column - count);
    else if (letter === "G") this.#column = count - 1;
    else if (letter === "K") this.#line = Number(digits) === 0 ? this.#line.slice(0, this.#column) : "";
  }

  /** Takes text that can no longer be redrawn, and begins a new line. */
  #keep(text: string): void {
    if (this.#bytes <= MOST_BYTES) this.#head += text;
    this.#tail += text;
    if (this.#tail.length > MOST_BYTES) this.#tail = this.#tail.slice(-HALF);
    this.#bytes += Buffer.byteLength(text);
    this.#line = "";
    this.#column = 0;
  }
}
