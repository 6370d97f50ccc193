import { once } from "node:events";
import {
  endProcesses,
  type Health,
  type Process,
  type ProcessTree,
  programHealth,
  signalProgram,
  within,
} from "agentd/plugin";
import type { Handle } from "./handle.js";
import type { PaneLink } from "./pane-link.js";
import { shellLine } from "./quoting.js";
import type { TmuxServer } from "./server.js";

const EXIT_MS = 2000;
/** tmux's cost for a command grows with the square of its arguments. */
const KEYS_PER_COMMAND = 256;
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16));

/** One session in tmux. */
export class TmuxProcess implements Process {
  readonly details: Record<string, string>;
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(
    readonly handle: Handle,
    readonly link: PaneLink,
    server: TmuxServer,
  ) {
    this.details = {
      attach_command: shellLine([server.binary, "-S", server.socket, "attach", "-t", handle.session]),
    };
  }

  /** Resolves when the write before it is done: a reply can be stuck behind output, and Ctrl-C must not be. */
  async write(bytes: Uint8Array): Promise<void> {
    const target = ["-t", this.link.pane?.id ?? ""];
    // A person may have left the pane in copy mode, which would take the keys.
    const sends = [this.link.run(["copy-mode", "-q", ...target])];
    for (let at = 0; at < bytes.length; at += KEYS_PER_COMMAND) {
      const keys = Array.from(bytes.subarray(at, at + KEYS_PER_COMMAND), (byte) => HEX[byte] ?? "");
      sends.push(this.link.run(["send-keys", ...target, "-H", ...keys]));
    }
    const earlier = this.#lastWrite;
    this.#lastWrite = Promise.allSettled(sends);
    if (this.link.client?.isClosed) throw new Error("tmux is not connected");
    await earlier;
  }

  resize(cols: number, rows: number): Promise<void> {
    return this.link.resize({ cols, rows });
  }

  signal(signal: NodeJS.Signals): Promise<void> {
    return signalProgram(this.#tree, signal);
  }

  health(): Promise<Health> {
    return programHealth(this.#tree);
  }

  pause(): void {
    this.link.setPaused(true);
  }

  resume(): void {
    this.link.setPaused(false);
  }

  async stop(): Promise<void> {
    this.resume();
    if (this.link.client?.isClosed && !this.link.hasExited) throw new Error("tmux is not connected");
    await endProcesses(this.#tree);
    if (!this.link.hasExited) await within(EXIT_MS, once(this.link, "exit"), () => undefined);
    await this.#killSession();
    this.link.end();
  }

  async release(): Promise<void> {
    if (this.link.hasExited) await this.discard();
    else this.link.close();
  }

  /** Removes the tmux session, with any panes that were split off. */
  async discard(): Promise<void> {
    await this.#killSession();
    this.link.close();
  }

  /** The keeper's pid is trusted only while the control client is there to report its end. */
  get #tree(): ProcessTree {
    const isWatched = !this.link.hasExited && this.link.client?.isClosed === false;
    return {
      session: this.handle.session,
      leader: isWatched ? this.link.pane?.keeperPid : undefined,
      supervised: true,
    };
  }

  async #killSession(): Promise<void> {
    this.resume();
    // It fails only if the session is gone already, and tmux may close the connection instead of answering.
    await Promise.allSettled([this.link.run(["kill-session", "-t", `=${this.handle.session}`])]);
  }
}
