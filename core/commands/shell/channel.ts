import { deferred, within } from "../../api/deadline.js";
import { linkOf } from "../../sessions/actions.js";
import type { Session } from "../../sessions/session.js";
import { type Marker, MarkerScanner } from "./markers.js";
import { notAtShell } from "./refusals.js";
import { Veil } from "./veil.js";

/** What does not answer the hello soon is no shell. One that has answered is late only on a busy machine. */
const ANSWER_MS = { hello: 5000, later: 15_000 };
/** What a slow backend is allowed on top of that for a long line. */
const CHARS_PER_MS = 40;

export interface ChannelListener {
  marker(marker: Marker): void;
  /** All other output, hidden or not. */
  output(bytes: Buffer): void;
}

/** A private line to a session's shell, over its terminal. While it is in use, viewers see nothing and input waits. */
export class Channel {
  readonly #scanner: MarkerScanner;
  #veil: Veil | undefined;
  #held: (() => void)[] | undefined;
  #expected: ((marker: Marker | undefined) => void) | undefined;
  /** What is yet to be shown, and how much output that stands for. */
  #unshown: Buffer[] = [];
  #length = 0;
  #isTaking = false;

  constructor(
    private readonly session: Session,
    private readonly listener: ChannelListener,
  ) {
    this.#scanner = new MarkerScanner(session.id);
  }

  get isInUse(): boolean {
    return this.#held !== undefined;
  }

  output(bytes: Buffer): void {
    this.#take(this.#scanner.scan(bytes));
  }

  /** No more of this output will come. */
  flush(): void {
    this.#take([this.#scanner.flush()]);
    if (this.#length > 0) this.session.show(Buffer.alloc(0), this.#length);
    this.#length = 0;
  }

  /** Delivers a caller's input now, or once the channel is closed. */
  input(deliver: () => Promise<void>): Promise<void> {
    const held = this.#held;
    if (!held) return deliver();
    return new Promise((resolve, reject) =>
      held.push(() => void (async () => deliver())().then(resolve, reject)),
    );
  }

  /** Holds callers' input back. */
  open(): void {
    this.#held ??= [];
  }

  /** Also hides the output. A shell may put the typed line in the window's title, so that is exec's `own` too. */
  hide(own = /agentd/): void {
    this.open();
    this.#veil = new Veil(own);
  }

  /** Ends the hiding, and shows `text` in place of what was hidden. Stray lines that were among that follow it. */
  reveal(text = ""): void {
    const strays = this.#veil?.strays() ?? Buffer.alloc(0);
    this.#veil = undefined;
    this.#unshown.push(Buffer.from(text), strays);
    this.#show();
  }

  /** Ends the hiding, and drops what was hidden. */
  drop(): void {
    this.#veil = undefined;
  }

  /** Drops what was hidden, and lets callers' input through again. */
  close(): void {
    const held = this.#held ?? [];
    this.drop();
    this.#held = undefined;
    this.#show();
    for (const deliver of held) deliver();
  }

  /** As `close`, when the exchange has failed: what was hidden may have been some program's output, so it is shown. */
  giveUp(): void {
    this.#expected?.(undefined);
    if (this.#veil) this.#unshown.push(this.#veil.hidden);
    this.close();
  }

  /** Enters a line and waits for a marker. `then` runs before any output that follows the marker is looked at. */
  async ask<T>(line: string, kind: string, then: (marker: Marker) => T): Promise<T> {
    const answer = deferred<T>();
    this.#expected = (marker) => {
      if (marker && marker.kind !== kind) return;
      this.#expected = undefined;
      if (marker) answer.resolve(then(marker));
      else answer.reject(notAtShell("its program has ended"));
    };
    this.type(`${line}\n`).catch(answer.reject);
    try {
      const patience = kind === "hello" ? ANSWER_MS.hello : ANSWER_MS.later;
      return await within(patience + line.length / CHARS_PER_MS, answer.promise, () => {
        throw notAtShell("what reads its input did not answer as one");
      });
    } finally {
      this.#expected = undefined;
    }
  }

  /** Types past whatever input is held. */
  async type(text: string): Promise<void> {
    this.#veil?.typed(text.trimEnd());
    this.session.lastActiveAt = Date.now();
    await linkOf(this.session).input.push(Buffer.from(text));
  }

  #take(pieces: readonly (Buffer | Marker)[]): void {
    this.#isTaking = true;
    for (const piece of pieces) {
      this.#length += piece.length;
      if (Buffer.isBuffer(piece)) {
        this.#unshown.push(this.#veil?.filter(piece) ?? piece);
        this.listener.output(piece);
      } else {
        this.#expected?.(piece);
        this.listener.marker(piece);
      }
    }
    this.#isTaking = false;
    this.#show();
  }

  /** Output that shows nothing is counted with the next that does, which saves the recording most of an exchange. */
  #show(): void {
    const shown = this.#unshown.filter(({ length }) => length > 0);
    const [first] = shown;
    if (this.#isTaking || (!first && (this.#veil || this.#length === 0))) return;
    const length = this.#length;
    this.#unshown = [];
    this.#length = 0;
    this.session.show(first && shown.length === 1 ? first : Buffer.concat(shown), length);
  }
}
