import { setTimeout as sleep } from "node:timers/promises";
import {
  type Activity,
  type AgentMessage,
  type AgentRunner,
  type AgentScreen,
  type Driver,
  type DriverContext,
  messageOf,
  pastePrompt,
  z,
} from "agentd/plugin";
import { conversationIdOf } from "../conversation-id.js";
import type { Declaration } from "../options.js";

const LOOK_EVERY_MS = 100;
/** A pattern that matches for less than this has met a screen that was being drawn. */
const STEADY_MS = 300;
const QUIET_MS = 2000;
const ENTER_ACTS_WITHIN_MS = 2000;
const MOST_PRESSES = 3;

const savedSchema = z.object({ version: z.literal(1), turn: z.enum(["none", "open", "interrupted"]) });
type Saved = z.output<typeof savedSchema>;

/** Undefined where no pattern tells, and only quiet can. */
function verdictOn({ title, text }: AgentScreen, { needsInput, working, ready }: Declaration) {
  const shown = `${title}\n${text}`.trimEnd();
  if (needsInput?.test(shown)) return "needs_input";
  if (working?.test(shown)) return "working";
  return ready && (ready.test(shown) ? "idle" : "working");
}

const pictureOf = ({ title, text, cursor }: AgentScreen) => JSON.stringify([title, text, cursor.x, cursor.y]);

/** Drives a program of which agentd knows only the screen. */
class ProgramDriver implements Driver {
  private turn: Saved["turn"];
  private reported: Activity | undefined;
  private verdict: Activity | undefined;
  private picture = "";
  /** When the verdict last changed, or the picture where there is no verdict. */
  private since = performance.now();
  private hasStarted: boolean;
  private isStale = true;
  private isLooking = false;
  private isSending = false;
  private readonly timer = setInterval(() => void this.tick(), LOOK_EVERY_MS).unref();

  constructor(
    private readonly declared: Declaration,
    private readonly context: DriverContext,
  ) {
    this.turn = savedSchema.optional().parse(context.saved)?.turn ?? "none";
    this.hasStarted = context.saved !== undefined;
    if (declared.resumeArgs && context.saved === undefined)
      context.report({ type: "conversation", id: conversationIdOf(context) });
  }

  changed(): void {
    this.isStale = true;
  }

  async send({ id, text }: AgentMessage): Promise<void> {
    const { context } = this;
    this.isSending = true;
    try {
      const empty = pictureOf(await context.screen());
      await pastePrompt(context, text);
      const pasted = pictureOf(await context.screen());
      // A program that shows no input would take a second Enter for an empty prompt.
      for (let presses = pasted === empty ? 1 : MOST_PRESSES; presses > 0; presses--) {
        await context.write("\r");
        if (await this.leaves(pasted)) break;
        if (presses === 1 && pasted !== empty)
          throw new Error("the program did nothing when Enter was pressed");
      }
      this.turn = "open";
      this.reported = "working";
      context.report({ type: "turn_start", message: id });
    } finally {
      this.isSending = false;
      this.isStale = true;
      this.since = performance.now();
    }
  }

  async interrupt(): Promise<void> {
    if (this.turn === "open") this.turn = "interrupted";
    // At its prompt, or while it starts, many a program takes Ctrl-C for the wish to leave.
    if (this.hasStarted && this.reported !== "idle")
      await this.context.write(this.declared.interrupt ?? "\x03");
  }

  save(): Saved {
    return { version: 1, turn: this.turn };
  }

  close(): void {
    clearInterval(this.timer);
  }

  private async leaves(picture: string): Promise<boolean> {
    for (let waited = 0; waited < ENTER_ACTS_WITHIN_MS; waited += LOOK_EVERY_MS) {
      await sleep(LOOK_EVERY_MS);
      if (pictureOf(await this.context.screen()) !== picture) return true;
    }
    return false;
  }

  private async tick(): Promise<void> {
    if (this.isLooking) return;
    this.isLooking = true;
    try {
      if (this.isStale) await this.look();
      if (!this.isSending) this.judge(performance.now() - this.since);
    } catch (error) {
      this.context.log.warn(`cannot follow the agent: ${messageOf(error)}`);
    } finally {
      this.isLooking = false;
    }
  }

  private async look(): Promise<void> {
    this.isStale = false;
    const screen = await this.context.screen();
    const [verdict, picture] = [verdictOn(screen, this.declared), pictureOf(screen)] as const;
    if (verdict !== this.verdict || (!verdict && picture !== this.picture)) this.since = performance.now();
    this.verdict = verdict;
    this.picture = picture;
  }

  private judge(steadyMs: number): void {
    if (this.verdict && steadyMs < STEADY_MS) return;
    const activity = this.verdict ?? (steadyMs < (this.declared.quietMs ?? QUIET_MS) ? "working" : "idle");
    if (activity === this.reported) return;
    this.reported = activity;
    this.hasStarted ||= activity === "idle";
    const { turn } = this;
    if (activity === "idle" && turn !== "none") {
      this.turn = "none";
      this.context.report({ type: "turn_end", interrupted: turn === "interrupted" });
    } else {
      const reason = activity === "needs_input" ? "its screen asks a question" : undefined;
      this.context.report({ type: "activity", activity, reason });
    }
  }
}

/** Terminal mode for any program. */
export function programRunner(declared: Declaration): AgentRunner {
  return {
    launch(session) {
      const own = (session.resumes === undefined ? declared.newArgs : declared.resumeArgs) ?? [];
      const id = conversationIdOf(session);
      return { args: [...session.args, ...own.map((arg) => arg.replaceAll("{conversation}", id))] };
    },
    drive: (context) => new ProgramDriver(declared, context),
  };
}
