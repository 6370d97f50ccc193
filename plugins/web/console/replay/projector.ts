import { signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import { newEmulator } from "../terminal/emulator.js";
import type { Cast } from "./cast.js";
import { copyScreen, type Restore, tame } from "./screen-state.js";

const STEP_CHARS = 128 * 1024;
const MOST_KEYFRAMES = 500;
const SLOW_MS = 200;
/** Cancels any unfinished sequence, then resets. */
const RESET = "\x18\x1bc\x1b[?25h";

interface Keyframe {
  /** How many events it includes. */
  readonly count: number;
  readonly restore: Restore;
}

const written = (terminal: Terminal, text: string): Promise<void> =>
  new Promise((resolve) => terminal.write(text, resolve));

/**
 * Shows a cast as it was after any number of events. A terminal that nobody sees runs through it once, and
 * leaves keyframes, so that a seek replays only from the nearest.
 */
export class Projector {
  /** True while it has been behind for long enough to notice. */
  readonly isSeeking = signal(false);
  readonly #keyframes: Keyframe[];
  #indexing: Promise<unknown> | undefined;
  #indexed = 0;
  #shown = 0;
  #wanted = 0;
  #isWorking = false;
  #isDisposed = false;

  constructor(
    private readonly terminal: Terminal,
    private readonly cast: Cast,
  ) {
    const { cols, rows } = cast.size;
    tame(terminal);
    terminal.resize(cols, rows);
    this.#keyframes = [{ count: 0, restore: (blank) => blank.resize(cols, rows) }];
    if (cast.chars > 2 * STEP_CHARS) void this.#index();
  }

  async show(count: number): Promise<void> {
    this.#wanted = count;
    if (this.#isWorking) return;
    this.#isWorking = true;
    const began = performance.now();
    while (this.#shown !== this.#wanted && !this.#isDisposed) {
      this.isSeeking.value = performance.now() - began > SLOW_MS;
      await this.#approach(this.#wanted);
    }
    this.isSeeking.value = false;
    this.#isWorking = false;
  }

  dispose(): void {
    this.#isDisposed = true;
  }

  async #approach(wanted: number): Promise<void> {
    const keyframe = this.#keyframes.findLast(({ count }) => count <= wanted);
    if (this.#indexing && wanted > this.#indexed) await this.#indexing;
    else if (keyframe && (wanted < this.#shown || keyframe.count > this.#shown)) {
      await written(this.terminal, RESET);
      if (!this.#isDisposed) keyframe.restore(this.terminal);
      this.#shown = keyframe.count;
    } else this.#shown = (await this.#step(this.terminal, this.#shown, wanted)).count;
  }

  /** Plays some of the events from `from` up to `to`. Given them one by one, xterm.js lets the page draw in between. */
  async #step(terminal: Terminal, from: number, to: number): Promise<{ count: number; chars: number }> {
    const texts: string[] = [];
    let [count, chars] = [from, 0];
    for (; count < to && chars < STEP_CHARS; count++) {
      const event = this.cast.events[count];
      if (event?.kind === "resize") {
        if (count > from) break;
        terminal.resize(event.size.cols, event.size.rows);
      } else if (event?.kind === "output") {
        texts.push(event.text);
        chars += event.text.length;
      }
    }
    const last = texts.pop();
    for (const text of texts) terminal.write(text);
    await (last ? written(terminal, last) : new Promise((resolve) => setTimeout(resolve)));
    return { count, chars };
  }

  async #index(): Promise<void> {
    const { size, events, chars: all } = this.cast;
    const terminal = newEmulator({ ...size, scrollback: 0, logLevel: "off" });
    tame(terminal);
    const spacing = Math.max(STEP_CHARS, all / MOST_KEYFRAMES);
    for (let since = 0; this.#indexed < events.length && !this.#isDisposed; ) {
      const step = this.#step(terminal, this.#indexed, events.length);
      this.#indexing = step;
      const { count, chars } = await step;
      this.#indexed = count;
      since += chars;
      const restore = since >= spacing ? copyScreen(terminal) : undefined;
      if (!restore) continue;
      this.#keyframes.push({ count, restore });
      since = 0;
    }
    this.#indexing = undefined;
    terminal.dispose();
  }
}
