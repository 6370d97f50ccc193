import { deferred, type Size } from "agentd/plugin";
import { folderOf } from "../handle.js";
import { keeperCommand } from "../remote/launch-scripts.js";
import type { Channel } from "../transport/connection.js";
import { Link } from "./link.js";

/** A session on the terminal that sshd gives it, which lasts as long as the connection. */
export class DirectLink extends Link {
  readonly isPersistent = false;
  #channel: Channel | undefined;
  #written = deferred();

  async start({ cols, rows }: Size): Promise<void> {
    const { handle, pool } = this.site;
    const advice = handle.tmux && "; if tmux is installed there, give its path as the host's option tmux";
    this.sink.log({
      kind: "warning",
      text: `not persistent: without tmux 3.2 or later on "${handle.host}", it ends with its connection${advice}`,
    });
    // Single quotes around plain words mean the same in sh, fish and csh.
    const command = `exec sh -c 'cd && cd ${folderOf(handle)} && exec ${keeperCommand(handle)}'`;
    const channel = await pool.open(command, { cols, rows, term: "xterm-256color" });
    this.#channel = channel;
    const output = this.follow();
    channel.stream.pause().on("data", (bytes: Buffer) => output.push(bytes));
    // The core answers this terminal's queries only once it has the process, which is later in this turn.
    setImmediate(() => this.setReading(!this.isPaused));

    void channel.closed.then(({ outage }) => {
      this.#written.resolve();
      this.#channel = undefined;
      this.unfollow();
      if (outage) void this.reconnect(outage);
      else if (!this.isClosed) this.end({ code: null, signal: null, reason: "the host closed its terminal" });
    });
  }

  async write(bytes: Uint8Array): Promise<void> {
    if (!this.#channel) return;
    // ssh2 never calls back on a channel that has closed, so the close resolves this too.
    const written = deferred();
    this.#written = written;
    this.#channel.stream.write(bytes, () => written.resolve());
    await written.promise;
  }

  async resize({ cols, rows }: Size): Promise<void> {
    this.#channel?.stream.setWindow(rows, cols, 0, 0);
  }

  protected setReading(isOn: boolean): void {
    if (isOn) this.#channel?.stream.resume();
    else this.#channel?.stream.pause();
  }

  protected hangUp(): void {
    this.#channel?.close();
  }

  /** The terminal cannot be had again, and a program that ignores the hang-up would run on unseen. */
  protected async rejoin(): Promise<void> {
    await this.site.endProcesses();
    this.end({
      code: null,
      signal: null,
      reason: "its connection was lost, and without tmux it is not persistent",
    });
  }
}
