import type { NewLogEntry } from "../../api/history.js";
import type { Session } from "../../sessions/session.js";
import type { Composer } from "./composer.js";
import { inert, paint, transcriptText } from "./transcript-text.js";

const ERASE_LINE = "\r\x1b[K";
const BRACKETED_PASTE = "\x1b[?2004";
const HINTS = {
  working: "working; Ctrl-C interrupts",
  idle: "type a message",
  needs_input: "needs input",
};

/** What a structured session's terminal shows: the conversation, and under it one line for the next message. */
export class Transcript {
  #pending = "";
  /** Undefined until this daemon has drawn it. */
  #footer: string | undefined;
  #hasEnded = false;

  constructor(
    private readonly session: Session,
    private readonly composer: Composer,
  ) {}

  add(entry: NewLogEntry): void {
    const text = transcriptText(entry);
    if (text !== undefined) this.#pending += `${text}\n`;
  }

  /** Shows what was added, in place of `consumed` bytes of the program's output. */
  flush(consumed: number): void {
    const footer = this.#hasEnded ? "" : this.#nextFooter();
    const isSame = this.#pending === "" && footer === (this.#footer ?? "");
    if (isSame && consumed === 0) return;
    const mode = this.#hasEnded
      ? `${BRACKETED_PASTE}l`
      : this.#footer === undefined
        ? `${BRACKETED_PASTE}h`
        : "";
    const text = isSame ? "" : `${mode}${ERASE_LINE}${this.#pending.replaceAll("\n", "\r\n")}${footer}`;
    this.#pending = "";
    if (!isSame) this.#footer = footer;
    this.session.show(Buffer.from(text), consumed);
  }

  end(): void {
    this.#hasEnded = true;
    this.flush(0);
  }

  /** It must stay on one row to be erased, whatever its characters' widths, so it is drawn with wrapping off. */
  #nextFooter(): string {
    const { activity, cols, state } = this.session.record;
    if (state === "starting") return "";
    const tail = [
      ...inert(this.composer.draft.slice(-2 * cols))
        .replaceAll("\n", "↵")
        .replaceAll("\t", " "),
    ];
    const room = Math.max(1, Math.floor((cols - 3) / (tail.some((char) => char > "\u2e7f") ? 2 : 1)));
    const line =
      tail.length > 0 ? tail.slice(-room).join("") : `${paint("dim", HINTS[activity ?? "idle"])}\r\x1b[2C`;
    return `\x1b[?7l${paint("cyan", "›")} ${line}\x1b[?7h`;
  }
}
