/** What a terminal sends in answer to a query. No key is encoded like any of these. */
const REPLIES = [
  /\x1b\[[?>=][\d;]*c/, // device attributes
  /\x1b\[\??[\d;]+n/, // device status
  /\x1b\[\?[\d;]+[RSu]/, // extended cursor position, graphics attributes, keyboard flags
  /\x1b\[>\d+;\d*m/, // key modifier options
  /\x1b\[\??\d+;\d+\$y/, // mode
  /\x1b\[\d+(?:;\d+)*t/, // window
  /\x1b\]\d+;[ -~]*(?:\x07|\x1b\\)/, // colours, clipboard
  /\x1bP(?:[01][$+]r|[>!]\|)[ -~]*\x1b\\/, // settings, terminfo, version
  /\x1b_G[ -~]*\x1b\\/, // kitty graphics
];
const CURSOR_POSITION = /\x1b\[\d+;\d+R/;
/** F3 with a modifier is encoded like a cursor position in the first row. */
const MODIFIED_F3 = /^\x1b\[1;(?:[2-9]|1[0-6])R$/;
const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
const TOKENS = new RegExp(
  [...REPLIES, CURSOR_POSITION, /\x1b\[20[01]~/].map(({ source }) => source).join("|"),
  "g",
);

/** The start of a reply or paste marker, which is never a whole key. A lone ESC is one, so it is not held. */
const UNFINISHED = /(?:\x1b\[[\d?>=][\d;]*\$?|\x1b(?:\]\d|P[01>!]|_G)[ -~]*\x1b?)$/;
const LONGEST_HELD = 4096;
/** Focus coming and going, and a mouse that moves with no button down. */
const PASSIVE_REPORTS = /^(?:\x1b\[(?:[IO]|<35;\d+;\d+[Mm]|MC[^\x1b]{2}))+$/;
/** Ctrl-C, Ctrl-Z and Ctrl-\: plain, in the kitty keyboard protocol, and as xterm's modified keys. */
const INTERRUPT = /[\x03\x1a\x1c]|\x1b\[(?:(?:99|122|92);5(?::1)?u|27;5;(?:99|122|92)~)/;

/**
 * Takes a terminal's replies out of one viewer's input. Viewers get output unchanged, so each of their
 * terminals answers every query in it, and the program has already had its one answer.
 */
export class ReplyFilter {
  #held = "";
  #inPaste = false;

  constructor(private readonly expectsCursorPosition: () => boolean) {}

  /** Whether the end of the input is being held, in case a reply's rest follows. */
  get isHolding(): boolean {
    return this.#held !== "";
  }

  filter(input: Buffer): Buffer {
    if (!this.isHolding && !input.includes(0x1b)) return input;
    const text = this.#held + input.toString("latin1");
    this.#held = UNFINISHED.exec(text.slice(-LONGEST_HELD))?.[0] ?? "";
    const kept = text.slice(0, text.length - this.#held.length).replace(TOKENS, (token) => {
      if (token === PASTE_START || token === PASTE_END) this.#inPaste = token === PASTE_START;
      else if (!this.#inPaste && (!MODIFIED_F3.test(token) || this.expectsCursorPosition())) return "";
      return token;
    });
    // No key is pressed in a paste, so there even a lone ESC may be the start of its end.
    const doubtful = (this.#inPaste && !this.isHolding && /\x1b\[?$/.exec(kept)?.[0]) || "";
    this.#held ||= doubtful;
    return Buffer.from(kept.slice(0, kept.length - doubtful.length), "latin1");
  }

  /** Gives up what is held: nothing followed, so it was typed. */
  flush(): Buffer {
    const held = Buffer.from(this.#held, "latin1");
    this.#held = "";
    return held;
  }
}

/** Whether a person sent this, rather than their terminal by itself. */
export function isTyped(input: Uint8Array): boolean {
  return (
    input.length > 0 && !(input[0] === 0x1b && PASSIVE_REPORTS.test(Buffer.from(input).toString("latin1")))
  );
}

/** Whether this has a key with which a person stops a program. */
export function interrupts(input: Buffer): boolean {
  return INTERRUPT.test(input.toString("latin1"));
}
