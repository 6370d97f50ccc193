import { join } from "node:path";
import { inject, injectable } from "tsyringe";
import type { Settings } from "../../config/schema.js";
import type { Logger } from "../plugin/plugin.js";
import { ScreenThread } from "./screen/screen-thread.js";
import { SpentOutput } from "./spent-output.js";
import { Terminal, type TerminalOptions } from "./terminal.js";

/** Opens sessions' terminals, each with its own folder. */
@injectable()
export class Terminals {
  readonly folder: string;
  /** All output that sessions have taken since the daemon started. */
  outputBytes = 0;
  readonly #spent = new SpentOutput();

  constructor(
    @inject(ScreenThread) private readonly thread: ScreenThread,
    @inject("settings") readonly settings: Settings,
    @inject("stateDir") stateDir: string,
    @inject("log") readonly log: Logger,
  ) {
    this.folder = join(stateDir, "sessions");
  }

  countOutput(bytes: number): void {
    this.outputBytes += bytes;
    this.#spent.add(bytes);
  }

  folderOf(id: string): string {
    return join(this.folder, id);
  }

  open(
    id: string,
    options: Pick<TerminalOptions, "size" | "reply" | "pressure" | "stored" | "warn">,
  ): Terminal {
    const { terminal, retention } = this.settings;
    // No one session may crowd all the others out.
    const recording = {
      ...this.settings.recording,
      sessionSize: Math.min(this.settings.recording.sessionSize, retention.size / 2),
    };
    return new Terminal(this.thread, {
      ...options,
      ...terminal,
      recording,
      folder: this.folderOf(id),
      log: this.log,
    });
  }
}
