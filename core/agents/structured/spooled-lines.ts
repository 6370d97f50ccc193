import { newId } from "../../api/ids.js";
import type { Outbox } from "../../store/outbox-store.js";
import type { Conversation } from "../conversation.js";
import { queueForProgram } from "../driver-host.js";
import { type Line, LineSplitter } from "./line-splitter.js";
import { markOf } from "./spool-script.js";
import type { Transport } from "./transport.js";

const ASK_AGAIN_MS = 3000;
/** Lines are kept after sending, as a link may be dead for a while before anybody knows. Fewer are if they are long. */
const KEPT = { least: 4, most: 32, chars: 1024 * 1024 };
const MOST_STRAY_LINES = 20;

function trimmed({ given, lines }: Outbox): Outbox {
  const kept = lines.slice(-KEPT.most);
  while (kept.length > KEPT.least && kept.reduce((sum, line) => sum + line.length, 0) > KEPT.chars)
    kept.shift();
  return { given: given + lines.length - kept.length, lines: kept };
}

/** NDJSON through the wrapper in `spool-script.ts`, which describes the exchange. */
export class SpooledLines implements Transport {
  readonly #splitter = new LineSplitter();
  readonly #mark: string;
  #phase: "lost" | "asked" | "following" = "lost";
  #round = "";
  #askTimer: NodeJS.Timeout | undefined;
  /** How many of the outbox's last lines have surely never been written. */
  #unwritten = 0;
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
    const { given, lines } = this.#outbox;
    this.conversation.outbox = { given, lines: [...lines, line] };
    this.#unwritten++;
    if (this.#phase === "following") this.#write(1);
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
    const count = Number(line.text.slice(answer.length));
    const { given, lines } = this.#outbox;
    // The store may have missed some lines, so the count alone could cover new ones.
    const arrived = Math.max(0, Math.min(count - given, lines.length - this.#unwritten));
    this.conversation.outbox = { given: count, lines: lines.slice(arrived) };
    this.#write(lines.length - arrived);
  }

  get #outbox(): Outbox {
    return this.conversation.outbox ?? { given: 0, lines: [] };
  }

  /** Writes so many of the outbox's last lines. */
  #write(last: number): void {
    const { given, lines } = this.#outbox;
    for (let at = lines.length - last; at < lines.length; at++)
      queueForProgram(this.conversation, `${lines[at]}\n${this.#mark} send ${given + at + 1}\n`);
    this.#unwritten = 0;
    this.conversation.outbox = trimmed(this.#outbox);
  }
}
