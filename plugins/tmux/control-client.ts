import { type ChildProcess, spawn } from "node:child_process";
import { deferred } from "agentd/plugin";
import { type ControlEvent, ControlParser } from "./control-parser.js";
import { commandLine } from "./quoting.js";

/**
 * A control client whose reader has died never finishes exiting, and its full buffer then blocks the pane.
 * So each has a watchdog in its own process group, which ends that group when descriptor 3 closes.
 */
const WATCHED = '(read -r _ <&3; kill -s KILL -- -$$) >/dev/null 2>&1 </dev/null & exec "$@" 3<&-';

export interface ControlListener {
  output(pane: string, bytes: Buffer): void;
  notification(name: string, text: string): void;
  closed(): void;
}

/** tmux's refusal of a command, as opposed to a lost connection. */
export class TmuxRefusal extends Error {}

interface Pending {
  /** Called in the stream's own order, before any later output is delivered. */
  resolve(lines: Buffer[]): void;
  reject(error: Error): void;
}

/** One connection to tmux in control mode. */
export class ControlClient {
  readonly #child: ChildProcess;
  readonly #pending: Pending[] = [];
  readonly #started = deferred<Buffer[]>();
  #errors = "";
  #isClosed = false;
  #isReading = true;
  #hasExited = false;

  /** The reply to the command in `argv`, which attaches the client or makes its session. */
  readonly started: Promise<Buffer[]> = this.#started.promise;

  constructor(
    argv: readonly string[],
    env: NodeJS.ProcessEnv,
    private readonly listener: ControlListener,
  ) {
    const parser = new ControlParser();
    // `detached` makes the shell a group's leader, which the watchdog relies on.
    this.#child = spawn("/bin/sh", ["-c", WATCHED, "sh", ...argv], {
      env,
      cwd: "/",
      detached: true,
      stdio: Array(4).fill("pipe"),
    });
    const { stdin, stdout, stderr } = this.#child;
    stdout?.on("data", (chunk: Buffer) => {
      for (const event of parser.push(chunk)) if (!this.#isClosed) this.#handle(event);
      this.#regulate();
    });
    stderr?.on("data", (chunk: Buffer) => {
      this.#errors = (this.#errors + chunk).slice(-1000);
    });
    stdin?.on("error", () => stdin.destroy());
    this.#child.on("error", (error) => this.#lost(error.message));
    this.#child.on("exit", () => {
      this.#child.stdio[3]?.destroy();
      // The server holds the client's output open, and may be slow to notice. What it has written is read first.
      this.#hasExited = true;
      this.#regulate();
      setTimeout(() => this.#lost(this.#errors.trim()), 50);
    });
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Runs a command, and gives its lines of output. */
  run(command: readonly string[]): Promise<Buffer[]> {
    return new Promise((resolve, reject) =>
      this.runTogether([command], (replies) => resolve(replies[0] ?? []), reject),
    );
  }

  /** Runs commands with no pane output between them, and calls `done` at that very point in the stream. */
  runTogether(
    commands: readonly (readonly string[])[],
    done: (replies: Buffer[][]) => void,
    failed: (error: Error) => void,
  ): void {
    if (this.#isClosed) {
      failed(new Error("the connection to tmux is closed"));
      return;
    }
    const replies: Buffer[][] = [];
    const group: Pending = {
      resolve: (lines) => {
        if (replies.push(lines) < commands.length) this.#pending.unshift(group);
        else done(replies);
      },
      // tmux skips the rest of a line after a failure.
      reject: failed,
    };
    this.#pending.push(group);
    this.#regulate();
    this.#child.stdin?.write(`${commands.map(commandLine).join(" ; ")}\n`);
  }

  /** While it is not read, tmux stops reading the pane, unless a person is attached with plain tmux. */
  setReading(isOn: boolean): void {
    this.#isReading = isOn;
    this.#regulate();
  }

  /** Detaches, and leaves the session running. The listener hears nothing more. */
  close(why = "the connection to tmux was closed"): void {
    this.#isClosed = true;
    for (const stream of this.#child.stdio) stream?.destroy();
    this.#started.reject(new Error(why));
    for (const pending of this.#pending.splice(0)) pending.reject(new Error(why));
  }

  /** Replies come in the same stream as output, so it is read for as long as one is due. Ctrl-C must get through. */
  #regulate(): void {
    if (this.#isReading || this.#pending.length > 0 || this.#hasExited) this.#child.stdout?.resume();
    else this.#child.stdout?.pause();
  }

  #lost(why: string): void {
    if (this.#isClosed) return;
    this.close(why || "tmux closed the connection");
    this.listener.closed();
  }

  #handle(event: ControlEvent): void {
    if (event.type === "output") this.listener.output(event.pane, event.bytes);
    else if (event.type === "notification") this.listener.notification(event.name, event.text);
    else {
      const waiting = event.isOurs ? this.#pending.shift() : this.#started;
      if (event.ok) waiting?.resolve(event.lines);
      else waiting?.reject(new TmuxRefusal(event.lines.join("\n")));
    }
  }
}
