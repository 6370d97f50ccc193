import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Daemon } from "../contenders/daemon.js";
import { READY, type Terminal, whenReady } from "../contenders/terminal.js";
import { timed } from "../frame/measure.js";
import type { Scope } from "../frame/scope.js";

export const LAST_LINE = "the end of the flood";

export const megabytesPerSecond = (bytes: number, ms: number) => bytes / ms / 1000;

/** A file that `cat` writes to a terminal in its usual mode, once a line is typed. */
export class Flood {
  /** Writes it once for each line that is typed. */
  readonly script: string;
  /** Writes it again and again. */
  readonly endlessScript: string;
  /** The same, from the start. */
  readonly unpromptedScript: string;
  /** What the terminal gives out, which is CR LF for each LF. */
  readonly output: Buffer;

  constructor(scope: Scope, content: Buffer) {
    const path = join(scope.folder(), "flood");
    const text = `${content.toString("latin1")}${LAST_LINE}`;
    writeFileSync(path, text, "latin1");
    this.output = Buffer.from(text.replaceAll("\n", "\r\n"), "latin1");
    const wait = `stty -echo; printf ${READY}; read go`;
    this.script = `${wait}; while cat '${path}' && read again; do :; done`;
    this.unpromptedScript = `while cat '${path}'; do :; done`;
    this.endlessScript = `${wait}; ${this.unpromptedScript}`;
  }

  /** Starts a session that shows all of it, and has no viewer. Gives its id. */
  async fillSession(scope: Scope, daemon: Daemon) {
    const id = await daemon.create(this.script);
    await scope.within(async (viewing) => {
      const viewer = await whenReady(daemon.view(viewing, id));
      viewer.type("\r");
      await viewer.readExactly(this.output);
    });
    return id;
  }

  /** Starts it. Gives the MB/s until the slowest viewer has every byte, and any screen shows the last line. */
  async rate(...viewers: Terminal[]) {
    const [first] = viewers;
    const ms = await timed(async () => {
      first.type("\r");
      await Promise.all(viewers.map((viewer) => viewer.readExactly(this.output)));
      if (first.screen && !(await first.screen()).includes(LAST_LINE)) throw new Error("the screen is stale");
    });
    return megabytesPerSecond(this.output.length, ms);
  }
}
