import { COLOURS, SEQUENCE, splitUnfinished } from "../../api/sequences.js";

/** Sequences that draw nothing: modes, the keypad, the cursor's shape, queries, and messages to the terminal. */
const INVISIBLE = /^\x1b(?:\[[?<=>][\d;]*(?:[hlmucq]|\$p)|\[\d*(?:[cn]| q)|[=>]|[\]P][\s\S]*)$/;
const MOST_HIDDEN = 64 * 1024;

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Hides one exchange with a shell, which is mostly the echo of what agentd typed. Text here is bytes, as Latin-1. */
export class Veil {
  #unfinished = "";
  #hidden = "";
  #typed = "";

  /** `own` matches the sequences that are exec's doing, and so never pass. */
  constructor(private readonly own: RegExp) {}

  /** All that was held back. */
  get hidden(): Buffer {
    return Buffer.from(this.#hidden + this.#unfinished, "latin1");
  }

  typed(line: string): void {
    this.#typed += line.slice(0, MOST_HIDDEN);
  }

  /** Gives what must get through at once: a line editor's modes have to stay in step, and its queries be answered. */
  filter(bytes: Buffer): Buffer {
    const [whole, unfinished] = splitUnfinished(this.#unfinished + bytes.toString("latin1"));
    this.#unfinished = unfinished;
    let passed = "";
    const drawn = whole.replace(SEQUENCE, (sequence) => {
      if (!INVISIBLE.test(sequence)) return sequence;
      if (!this.own.test(sequence)) passed += sequence;
      return "";
    });
    if (this.#hidden.length < MOST_HIDDEN) this.#hidden += drawn;
    return Buffer.from(passed, "latin1");
  }

  /** The whole lines that a background job printed meanwhile, where they can be told from the echo. */
  strays(): Buffer {
    const lines = this.#hidden
      // A line editor forces the terminal to wrap with one of these.
      .replace(/ \r(?!\n)/g, "")
      .split(/(?<!\r)\r*\n/)
      .slice(0, -1);
    let echo = this.#typed;
    let strays = "";
    for (const line of lines.map((text) => text.replace(/^\r+/, ""))) {
      if (/[\x1b\r\b]/.test(line.replace(COLOURS, ""))) return Buffer.alloc(0);
      const echoed = sharedLength(line, echo);
      echo = echo.slice(echoed);
      const rest = line.slice(echoed);
      if (!rest.includes("agentd") && !this.#typed.includes(rest.trim())) strays += `${rest}\r\n`;
    }
    return Buffer.from(strays, "latin1");
  }
}
