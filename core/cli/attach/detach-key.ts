import { AgentdError } from "../../api/errors.js";
import { encodeKey } from "../../api/keys.js";

/** Control, alone or with the lock keys, as the kitty keyboard protocol numbers it. */
const CONTROL_MODIFIERS = "(?:5|69|133|197)";
/** The start of a paste's mark. A long paste comes in many reads, which end anywhere. */
const UNFINISHED_MARK = /\x1b(?:\[\d{0,3})?$/;

/** Finds the detach key in what a person types, in each encoding that a program can switch the terminal to. */
export class DetachKey {
  /** Such as `Ctrl-]`. Undefined if there is no such key. */
  readonly label: string | undefined;
  readonly #tokens: RegExp | undefined;
  #inPaste = false;
  #carry = "";

  constructor(name: string) {
    if (name.toLowerCase() === "none") return;
    const bytes = /^(c|ctrl)[-+].$/i.test(name) ? encodeKey(name) : "";
    if (!/^[\0-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f]$/.test(bytes)) {
      throw new AgentdError("invalid_request", `"${name}" cannot be the detach key`, {
        hint: 'Give a control key such as C-] or C-q, but not one that means Enter, Tab or Escape; or "none".',
      });
    }
    const char = name.slice(-1).toLowerCase();
    const code = char.charCodeAt(0);
    const kitty = `\x1b\\[${code}(?::\\d*)*;${CONTROL_MODIFIERS}(?::[12])?(?:;[\\d:]*)?u`;
    const modifyOtherKeys = `\x1b\\[27;5;${code}~`;
    this.label = `Ctrl-${char.toUpperCase()}`;
    this.#tokens = new RegExp([bytes, kitty, modifyOtherKeys, "\x1b\\[20[01]~"].join("|"), "g");
  }

  /** Where the key is in this input, or -1. Pasted text never holds it. */
  find(input: Buffer): number {
    const carried = this.#carry.length;
    const text = this.#carry + input.toString("latin1");
    this.#carry = UNFINISHED_MARK.exec(text)?.[0] ?? "";
    for (const { 0: token, index } of this.#tokens ? text.matchAll(this.#tokens) : []) {
      if (token === "\x1b[200~" || token === "\x1b[201~") this.#inPaste = token === "\x1b[200~";
      else if (!this.#inPaste) return Math.max(0, index - carried);
    }
    return -1;
  }
}
