import { setTimeout as sleep } from "node:timers/promises";
import { deferred } from "../../api/deadline.js";
import { withoutSequences } from "../../api/sequences.js";
import type { Foreground } from "../../plugin/backend.js";
import { shellFamilyOf } from "../../plugin/local/shells.js";
import type { Session } from "../../sessions/session.js";
import type { Announcement } from "./announcement.js";
import { isAtPrompt, type PromptSigns, readerOf } from "./prompt-signs.js";

/** How long after a keystroke its effect may still be to come. */
const SETTLE_MS = 100;
/** How long a prompt may take to appear after it was announced, and how long a pause ends it. */
const DRAW_MS = 500;
const PAUSE_MS = 30;

/** What would read a session's input now. */
export interface Sight extends PromptSigns {
  readonly isAtPrompt: boolean;
  /** It began as a shell, and nothing has been entered: whatever runs is of its rc files. */
  readonly isStarting: boolean;
  /** The program that is running, where that is known. */
  readonly program: string | undefined;
  readonly pid: number | undefined;
  /** A shell other than the one that runs exec's commands is reading, or a csh, which can run none. */
  readonly isInnerShell: boolean;
}

/** Follows whether a session's shell is at its prompt. */
export class Prompt {
  /** The latest, while exec's functions are believed to be installed. */
  announcement: Announcement | undefined;
  /** How many lines had been entered before that announcement. */
  #lines = -1;
  /** The same for the announcement that is on its way, after a command. */
  #linesAtRelease: number | undefined;
  /** The count of inputs up to which all is accounted for, so that the shell is surely waiting on an empty line. */
  #vouchedInputs = -1;
  #next = deferred();
  #drawn = deferred();
  #drawTimer: NodeJS.Timeout | undefined;
  /** The last prompt drew nothing, so the next is not waited for either. */
  #isBlank = false;
  #promptEnd = "";

  constructor(private readonly session: Session) {
    this.#drawn.resolve();
  }

  /** Whether it has announced a prompt since the last line that anybody entered. */
  get isAnnounced(): boolean {
    return this.announcement !== undefined && this.#lines === this.session.typing.lines;
  }

  /** Nothing has been typed since the shell was last known to be free: its prompt is there, or on its way. */
  get isVouchedFor(): boolean {
    return this.#vouchedInputs === this.session.typing.inputs;
  }

  get isCertain(): boolean {
    return this.isAnnounced && this.isVouchedFor;
  }

  /** Resolves at the next announcement. */
  get next(): Promise<void> {
    return this.#next.promise;
  }

  /** Resolves once the announced prompt is on the screen. To type sooner would hide it with the echo. */
  get drawn(): Promise<void> {
    return this.#drawn.promise;
  }

  announced(announcement: Announcement): void {
    this.announcement = announcement;
    this.#lines = this.#linesAtRelease ?? this.session.typing.lines;
    this.#linesAtRelease = undefined;
    this.#next.resolve();
    this.#next = deferred();
    if (!announcement.isInteractive) return;
    if (!this.#drawTimer) this.#drawn = deferred();
    this.#drawnIn(this.#isBlank ? PAUSE_MS : DRAW_MS);
    this.#isBlank = true;
  }

  /** No input is pending, and the line is empty. */
  vouch(): void {
    this.#vouchedInputs = this.session.typing.inputs;
    this.session.typing.unfinished = "nothing";
  }

  /** A command is over and has left no input. What is typed from now on is for the prompt that comes next. */
  released(): void {
    this.vouch();
    this.#linesAtRelease = this.session.typing.lines;
  }

  /** A line was entered past the session's own count. */
  left(): void {
    this.#lines = -1;
    this.#linesAtRelease = undefined;
    this.#vouchedInputs = -1;
  }

  /** Takes the output that follows an announcement. */
  output(bytes: Buffer): void {
    if (!this.#drawTimer) return;
    const text = withoutSequences(bytes.toString());
    this.#isBlank &&= text.trim() === "";
    if (this.isVouchedFor && text.trim() !== "") this.#promptEnd = text.trimEnd().slice(-2);
    this.#drawnIn(/\S[^\r\n]*$/.test(text.slice(-1000)) ? 0 : PAUSE_MS);
  }

  /** The terminal's foreground job, where the backend knows it. */
  async foreground(): Promise<Foreground | undefined> {
    const { link } = this.session;
    return (
      link?.process.foreground && link.call("find the foreground job", (process) => process.foreground?.())
    );
  }

  /** Looks at what would read input now, once the last input has had its effect. */
  async look(): Promise<Sight> {
    const unsettled = this.session.typing.lastAt + SETTLE_MS - performance.now();
    if (unsettled > 0) await sleep(unsettled);
    return this.glance();
  }

  /** As `look`, without the wait. */
  async glance(): Promise<Sight> {
    const { typing, terminal, record } = this.session;
    const job = await this.foreground();
    const [program = ""] = job?.command ?? [];
    const foreground = job ? readerOf(job.command) : "unknown";
    const { pid, family } = this.announcement ?? {};
    // `exec` keeps the pid, so the name has to tell too. busybox's is no shell's.
    const isHookedShell =
      foreground === "shell" && job?.pid === pid && (shellFamilyOf(program) ?? "sh") === family;
    // A line that was typed ahead may have started another shell since the announcement.
    if (foreground === "shell" && job?.pid !== pid) this.#lines = -1;
    const signs: PromptSigns = {
      foreground,
      started: readerOf(record.command),
      screen: await terminal.inputState(),
      hook: this.isAnnounced ? "announced" : this.announcement ? "silent" : "none",
      isHookedShell,
      promptEnd: this.#promptEnd,
      hasEnteredLines: typing.lines > 0,
      hasUnfinishedLine: typing.unfinished !== "nothing",
    };
    const atPrompt = isAtPrompt(signs);
    return {
      ...signs,
      isAtPrompt: atPrompt,
      isStarting: signs.started === "shell" && signs.hook === "none" && !signs.hasEnteredLines,
      isInnerShell: foreground === "shell" ? !isHookedShell : atPrompt || shellFamilyOf(program) === "csh",
      program: foreground === "program" ? program : undefined,
      pid: job?.pid,
    };
  }

  #drawnIn(ms: number): void {
    clearTimeout(this.#drawTimer);
    const done = (): void => {
      this.#drawTimer = undefined;
      this.#drawn.resolve();
    };
    if (ms === 0) done();
    else this.#drawTimer = setTimeout(done, ms);
  }
}
