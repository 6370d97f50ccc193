import { EventEmitter } from "node:events";
import { type Exit, type Launch, messageOf, type Sink, type Size } from "agentd/plugin";
import { type ControlClient, TmuxRefusal } from "./control-client.js";
import { statusInPath } from "./exit-marker.js";
import { sizeInLayout } from "./layout.js";
import { PaneOutput } from "./pane-output.js";
import { paneStateCommands, paneStateOf } from "./pane-state.js";
import { listPanes, OWNER_OPTION, type Pane } from "./panes.js";
import type { TmuxServer } from "./server.js";

const RETRY_MS = 1000;
const START_ATTEMPTS = 5;
const CLOSED: Exit = {
  code: null,
  signal: null,
  reason: "its tmux pane was closed, or the tmux server ended",
};

interface LinkEvents {
  notification: [name: string, text: string];
  /** The link has let go of the pane. */
  over: [];
  exit: [];
}

/** Keeps a control client on one session's pane, and reports to the sink what happens there. */
export class PaneLink extends EventEmitter<LinkEvents> {
  pane: Pane | undefined;
  client: ControlClient | undefined;
  hasExited = false;
  /** Undefined while what arrives is already covered by the screen being fetched. */
  #output: PaneOutput | undefined;
  #isPaused = false;
  #isOver = false;
  #ownResizes = 0;

  constructor(
    private readonly session: string,
    private readonly server: TmuxServer,
    private readonly sink: Sink,
  ) {
    super();
    this.setMaxListeners(0);
  }

  /** Makes the tmux session, attached from its first moment. */
  async create({ cols, rows }: Launch, paneCommand: readonly string[]): Promise<ControlClient> {
    const format = "#{pane_id} #{pane_pid}";
    const command = [
      "new-session",
      "-s",
      this.session,
      "-x",
      `${cols}`,
      "-y",
      `${rows}`,
      "-P",
      "-F",
      format,
      ...paneCommand,
    ];
    for (let attempt = 1; ; attempt++) {
      const client = this.#connect(command);
      try {
        const [id = "", pid] = String((await client.started)[0]).split(" ");
        this.pane = { session: this.session, id, keeperPid: Number(pid) };
      } catch (error) {
        client.close();
        // The server may have been exiting, with its last session, just as this client reached it.
        if (error instanceof TmuxRefusal || attempt === START_ATTEMPTS) throw error;
        continue;
      }
      this.#output = this.#newOutput();
      await client.run(["set-option", "-p", "-t", this.pane.id, OWNER_OPTION, this.session]);
      await this.resize({ cols, rows });
      return client;
    }
  }

  /** Attaches to the running session, and redraws its screen. Gives false if it is surely gone. */
  async attach(): Promise<boolean> {
    const pane = (await listPanes(this.server)).find(({ session }) => session === this.session);
    if (!pane || this.#isOver) return false;
    const client = this.#connect(["attach-session", "-E", "-t", pane.id]);
    try {
      await client.started;
      await new Promise<void>((resolve, reject) => {
        const resume = (replies: Buffer[][]): void => resolve(this.#resumeAt(pane, replies));
        client.runTogether(paneStateCommands(pane.id), resume, reject);
      });
      client.setReading(!this.#isPaused);
      return true;
    } catch (error) {
      client.close();
      throw error;
    }
  }

  run(command: readonly string[]): Promise<Buffer[]> {
    return this.client?.run(command) ?? Promise.reject(new Error("tmux is not connected"));
  }

  /** The window gets the size. With splits the pane gets less, and the sink is told. */
  async resize({ cols, rows }: Size): Promise<void> {
    const target = ["-t", this.pane?.id ?? ""];
    this.#ownResizes++;
    try {
      await this.run(["resize-window", ...target, "-x", `${cols}`, "-y", `${rows}`]);
    } finally {
      this.#ownResizes--;
    }
    await this.#checkPane();
  }

  setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused;
    if (!this.#output) return;
    this.#output.isPaused = isPaused;
    this.client?.setReading(!isPaused);
  }

  /** Reports the exit, after what is left of the output. */
  end(exit: Exit = CLOSED): void {
    this.#output?.end();
    if (this.hasExited) return;
    this.hasExited = true;
    this.sink.exited(exit);
    this.emit("exit");
  }

  /** Detaches for good. */
  close(): void {
    this.#output?.end();
    this.#isOver = true;
    this.client?.close();
    this.emit("over");
  }

  #newOutput(): PaneOutput {
    const output = new PaneOutput(this.session, this.sink, (status) => this.end(status));
    output.isPaused = this.#isPaused;
    return output;
  }

  #connect(command: readonly string[]): ControlClient {
    this.client = this.server.connect(command, {
      output: (pane, bytes) => pane === this.pane?.id && this.#output?.push(bytes),
      notification: (name, text) => this.#notified(name, text),
      closed: () => {
        const output = this.#output;
        output?.end();
        this.#output = undefined;
        if (output) void this.#reattach();
      },
    });
    return this.client;
  }

  #resumeAt(pane: Pane, replies: Buffer[][]): void {
    const { size, screen, unfinished, path } = paneStateOf(replies);
    this.pane = pane;
    this.sink.resized(size);
    this.sink.gap(screen);
    this.#output = this.#newOutput();
    this.#output.push(unfinished);
    const status = statusInPath(this.session, path);
    if (status) this.end(status);
  }

  #notified(name: string, text: string): void {
    this.emit("notification", name, text);
    if (!this.pane || !this.#output || !/^layout-change$|window-close$/.test(name)) return;
    const size = sizeInLayout(text.split(" ")[2] ?? "", this.pane.id);
    if (size) this.#report(size);
    // Another window's layout, or ours without the pane: only tmux can say. A lost connection is handled apart.
    else this.#checkPane().catch(() => undefined);
  }

  async #checkPane(): Promise<void> {
    const lines = await this.run(["list-panes", "-s", "-F", "#{pane_id} #{pane_width} #{pane_height}"]);
    const [, cols, rows] =
      lines.map((line) => String(line).split(" ")).find(([id]) => id === this.pane?.id) ?? [];
    if (cols) this.#report({ cols: Number(cols), rows: Number(rows) });
    else if (!(await listPanes(this.server)).some(({ session }) => session === this.session)) this.end();
  }

  #report(size: Size): void {
    this.#output?.deliver();
    // While a resize is under way, this is the size that the core has already left behind.
    if (this.#ownResizes === 0) this.sink.resized(size);
  }

  /** The client can be detached, as by `tmux attach -d`, with the program none the worse. */
  async #reattach(): Promise<void> {
    if (this.#isOver || this.hasExited) return;
    try {
      if (await this.attach()) this.sink.connected();
      else if (!this.#isOver) this.end();
    } catch (error) {
      this.sink.disconnected(messageOf(error));
      setTimeout(() => void this.#reattach(), RETRY_MS).unref();
    }
  }
}
