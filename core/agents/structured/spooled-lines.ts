import { newId } from "../../api/ids.js";
import type { Conversation } from "../conversation.js";
import { queueForProgram } from "../driver-host.js";
import { type Line, LineSplitter } from "./line-splitter.js";
import { markOf } from "./spool-script.js";
import type { Transport } from "./transport.js";

const ASK_AGAIN_MS = 3000;
/** Lines that are kept after sending, as a link may be dead for a while before anybody knows. */
const MOST_KEPT = 32;
const MOST_STRAY_LINES = 20;

/** NDJSON through the wrapper in `spool-script.ts`, which describes the exchange. */
export class SpooledLines implements Transport {
  readonly #splitter = new LineSplitter();
  readonly #mark: string;
  #phase: "lost" | "asked" | "following" = "lost";
  #round = "";
  #askTimer: NodeJS.Timeout | undefined;
  /** Lines for the agent that have no number yet, and the latest that have. */
  readonly #unsent: string[] = [];
  #sent: { readonly count: number; readonly line: string }[] = [];
  #count = 0;
  /** What came before the wrapper ever answered. It says why, if that never does. */
  #stray: Line[] | undefined;

  constructor(private readonly conversation: Conversation) {
    const { session, signal } = conversation;
    this.#mark = markOf(session.id);
    if (session.record.state === "starting") this.#stray = [];
    const unwatch = session.watch(() => {
      if (session.record.state !== "running") this.rewind();
      else if (this.#phase === "lost") this.#ask();
    });
    signal.addEventListener("abort", () => {
      unwatch();
      this.rewind();
    });
  }

  receive(bytes: Buffer): { lines: Line[]; consumed: number } {
    const { record } = this.conversation;
    const lines: Line[] = [];
    for (const line of this.#splitter.push(bytes)) {
      if (this.#phase !== "following") this.#look(line);
      else if (line.text === `${this.#mark} exit`)
        queueForProgram(this.conversation, `\n${this.#mark} done\n`);
      else {
        record.position += line.length;
        lines.push(line);
      }
    }
    return { lines, consumed: bytes.length };
  }

  gap(lostBytes: number): { consumed: number; isLoss: boolean } {
    this.rewind();
    if (this.conversation.session.record.state === "running") this.#ask();
    return { consumed: lostBytes, isLoss: false };
  }

  rewind(): void {
    clearTimeout(this.#askTimer);
    if (this.#phase === "following") this.#splitter.take();
    this.#phase = "lost";
  }

  finish(): { lines: Line[]; consumed: number } {
    const rest = this.#splitter.take();
    const lines = this.#phase === "following" ? [rest] : this.#stray ? [...this.#stray, rest] : [];
    return { lines, consumed: 0 };
  }

  send(line: string): void {
    this.#unsent.push(line);
    if (this.#phase === "following") this.#flush();
  }

  #ask(): void {
    if (this.conversation.isClosed) return;
    this.#phase = "asked";
    this.#round = newId();
    queueForProgram(
      this.conversation,
      `\n${this.#mark} from ${this.conversation.record.position + 1} ${this.#round}\n`,
    );
    this.#askTimer = setTimeout(() => this.#ask(), ASK_AGAIN_MS);
  }

  #look(line: Line): void {
    const answer = `${this.#mark} at ${this.#round} `;
    if (this.#phase !== "asked" || !line.text.startsWith(answer)) {
      if (this.#stray && this.#stray.length < MOST_STRAY_LINES && !line.text.includes(this.#mark))
        this.#stray.push(line);
      return;
    }
    clearTimeout(this.#askTimer);
    this.#phase = "following";
    this.#stray = undefined;
    this.#count = Number(line.text.slice(answer.length));
    this.#unsent.unshift(...this.#sent.filter(({ count }) => count > this.#count).map((lost) => lost.line));
    this.#sent = [];
    this.#flush();
  }

  #flush(): void {
    for (const line of this.#unsent.splice(0)) {
      if (this.#sent.push({ count: ++this.#count, line }) > MOST_KEPT) this.#sent.shift();
      queueForProgram(this.conversation, `${line}\n${this.#mark} send ${this.#count}\n`);
    }
  }
}
