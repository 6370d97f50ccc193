import { StringDecoder } from "node:string_decoder";
import { CSI } from "../../api/sequences.js";
import { withoutLastWord } from "../../commands/typed-lines.js";
import { typeable } from "../../plugin/paste-prompt.js";

const LONGEST_DRAFT = 1024 * 1024;
/** A control sequence, Alt with a key, a run of text, or one control character. */
const KEY = new RegExp(String.raw`\x1b${CSI}|\x1bO.|\x1b[^\x1b]?|[^\x00-\x1f\x7f]+|.`, "gsu");
const UNFINISHED = /\x1b\[[0-?]{0,64}$/;
const LONGEST_GRAPHEME = 128;

export type Order = { readonly kind: "submit"; readonly text: string } | { readonly kind: "interrupt" };

function withoutLastGrapheme(text: string): string {
  const end = text.slice(-LONGEST_GRAPHEME);
  return text.slice(
    0,
    text.length - end.length + (new Intl.Segmenter().segment(end).containing(end.length - 1)?.index ?? 0),
  );
}

/** The line on which a viewer of a transcript writes the next message. Pure. */
export class Composer {
  draft = "";
  readonly #decoder = new StringDecoder();
  #unfinished = "";
  #isPasting = false;

  type(bytes: Uint8Array): Order[] {
    const input = this.#unfinished + this.#decoder.write(Buffer.from(bytes));
    [this.#unfinished = ""] = UNFINISHED.exec(input) ?? [];
    const keys =
      input
        .slice(0, input.length - this.#unfinished.length)
        .replaceAll("\r\n", "\r")
        .match(KEY) ?? [];
    // Outside a paste these are whole keys. Inside, they may be the start of its end, or of CRLF.
    const doubtful = /[\x1b\r]$/.test(input) ? keys.length - 1 : -1;
    return keys.flatMap((key, at) => {
      if (at !== doubtful || !this.#isPasting) return this.#press(key) ?? [];
      this.#unfinished = key;
      return [];
    });
  }

  #press(key: string): Order | undefined {
    if (key === "\x1b[200~" || key === "\x1b[201~") this.#isPasting = key === "\x1b[200~";
    else if (key === "\x1b\r") this.draft += "\n";
    else if (key.startsWith("\x1b")) return undefined;
    else if (this.#isPasting || !/^[\r\n\x03\x7f\b\x15\x17]/.test(key))
      this.draft = (this.draft + typeable(key)).slice(0, LONGEST_DRAFT);
    else return this.#edit(key);
    return undefined;
  }

  #edit(key: string): Order | undefined {
    const text = this.draft;
    if (key === "\x17") this.draft = withoutLastWord(text);
    else if (key === "\x7f" || key === "\b") this.draft = withoutLastGrapheme(text);
    else this.draft = "";
    if (key === "\x03" && text === "") return { kind: "interrupt" };
    return (key === "\r" || key === "\n") && text.trim() !== "" ? { kind: "submit", text } : undefined;
  }
}
