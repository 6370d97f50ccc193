import { withoutSequences } from "../../api/sequences.js";
import type { Session } from "../session.js";

const LOG_MS = 200;
/** Past this the screen and the recording still get it all, and the log only the end. */
const MOST_LOGGED = 256 * 1024;
const TAIL_CHARS = 4096;
const TAIL_LINES = 20;

/** Lines as they would look once drawn, more or less. */
const plain = (text: string): string =>
  withoutSequences(text)
    .split("\n")
    .map((line) => line.trimEnd().split("\r").at(-1))
    .join("\n");

/** Takes a set-up command's output to a starting session's screen and log. */
export class SetupOutput {
  #unlogged = "";
  #logged = 0;
  #tail = "";
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly session: Session) {}

  /** Its last lines. A start that fails at once leaves no session to read them in. */
  get tail(): string {
    return plain(this.#tail).trimEnd().split("\n").slice(-TAIL_LINES).join("\n");
  }

  add(text: string): void {
    this.#show(text.replace(/\r?\n/g, "\r\n"));
    this.#tail = (this.#tail + text).slice(-TAIL_CHARS);
    this.#unlogged = (this.#unlogged + text).slice(-MOST_LOGGED);
    if (this.#logged < MOST_LOGGED)
      this.#timer ??= setTimeout(() => this.#log(this.#unlogged.lastIndexOf("\n") + 1), LOG_MS);
  }

  end(): void {
    this.#log(this.#unlogged.length);
    if (this.#tail === "") return;
    const { mode, rows } = this.session.record;
    // An agent's own interface may take the screen for blank.
    if (mode === "terminal") this.#show(`\x1b[0m${"\r\n".repeat(rows)}\x1b[H`);
    else this.#show(this.#tail.endsWith("\n") ? "\x1b[0m" : "\x1b[0m\r\n");
  }

  #show(text: string): void {
    if (this.session.record.capabilities.terminal_streaming) this.session.show(Buffer.from(text), 0);
  }

  #log(length: number): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const text = plain(this.#unlogged.slice(0, length)).trimEnd();
    this.#unlogged = this.#unlogged.slice(length);
    this.#logged += length;
    if (text !== "") this.session.log({ kind: "setup", text });
  }
}
