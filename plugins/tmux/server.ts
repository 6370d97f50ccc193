import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { type Availability, errnoOf, messageOf, type SetupContext } from "agentd/plugin";
import { ControlClient, type ControlListener } from "./control-client.js";
import type { Options } from "./options.js";

const OLDEST_VERSION = [3, 2] as const;
const COMMAND_MS = 10_000;
/** A server hands its own environment to every pane, so it gets only these. */
const SERVER_VARIABLES = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERMINFO", "TERMINFO_DIRS"];
const INSTALL_HINT =
  process.platform === "darwin"
    ? "Install it with `brew install tmux`."
    : "Install it with your package manager, such as `apt install tmux`.";

function configOf({ historyLimit }: Options): string {
  return `# Written by agentd at each start of its tmux server.
set -g history-limit ${historyLimit}
set -g status off
set -g automatic-rename off
set -g update-environment ""
set -s escape-time 10
# tmux answers colour queries only where it knows the colours.
set -g window-style "fg=#e5e5e5,bg=#000000"
# agentd sets the size by hand. A person who attaches with plain tmux takes it over.
set-hook -g client-attached { if -F "#{client_control_mode}" "" "set -w window-size latest" }
set-hook -g client-resized { if -F "#{client_control_mode}" "" "set -w window-size latest" }
`;
}

/** agentd's private tmux server. It starts with its first session, and exits with its last. */
export class TmuxServer {
  readonly socket: string;
  readonly binary: string;
  readonly #configPath: string;
  readonly #config: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor({ options, stateDir, socketPath }: SetupContext<Options>) {
    this.socket = socketPath("server");
    this.binary = options.binary;
    this.#configPath = join(stateDir, "tmux.conf");
    this.#config = configOf(options);
    this.#env = Object.fromEntries(SERVER_VARIABLES.map((name) => [name, process.env[name]]));
    this.#writeConfig();
  }

  /** Opens a control client that begins by running `command`. Keep user data out of that: it is a command line. */
  connect(command: readonly string[], listener: ControlListener): ControlClient {
    return new ControlClient([this.binary, ...this.#flags, "-C", ...command], this.#env, listener);
  }

  /** Runs one command, and gives its lines. Gives none if no server is running. */
  async query(command: readonly string[]): Promise<string[]> {
    if (!(await this.isRunning())) return [];
    try {
      return (await this.#exec([...this.#flags, ...command])).split("\n").filter(Boolean);
    } catch (cause) {
      const why = String(Object(cause).stderr || messageOf(cause)).trim();
      // A server that is on its way out has no sessions left.
      if (/no current target|no sessions/.test(why) || !(await this.isRunning())) return [];
      throw new Error(`tmux: ${why}`, { cause });
    }
  }

  async isRunning(): Promise<boolean> {
    const socket = connect(this.socket);
    try {
      await once(socket, "connect");
      return true;
    } catch (error) {
      if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ECONNREFUSED") return false;
      throw error;
    } finally {
      socket.destroy();
    }
  }

  /** tmux leaves its socket's file behind. `isIdle` says that no start has made a new server since the look. */
  async removeDeadSocket(isIdle: () => boolean): Promise<void> {
    if (!(await this.isRunning()) && isIdle()) rmSync(this.socket, { force: true });
  }

  async probe(): Promise<Availability> {
    let version: string;
    try {
      version = (await this.#exec(["-V"])).trim();
    } catch (error) {
      const reason =
        errnoOf(error) === "ENOENT"
          ? `${this.binary} is not installed`
          : `${this.binary} does not run: ${messageOf(error)}`;
      return { available: false, reason, hint: INSTALL_HINT };
    }
    const [, major, minor] = /^tmux \D*(\d+)\.(\d+)/.exec(version)?.map(Number) ?? [];
    const [leastMajor, leastMinor] = OLDEST_VERSION;
    if (major === undefined || major > leastMajor || (major === leastMajor && Number(minor) >= leastMinor)) {
      return { available: true, detail: version };
    }
    return {
      available: false,
      reason: `${version} is older than ${OLDEST_VERSION.join(".")}`,
      hint: INSTALL_HINT,
    };
  }

  get #flags(): string[] {
    return ["-u", "-S", this.socket, "-f", this.#configPath];
  }

  async #exec(args: readonly string[]): Promise<string> {
    const options = { env: this.#env, cwd: "/", timeout: COMMAND_MS, maxBuffer: 64 * 1024 * 1024 };
    return (await promisify(execFile)(this.binary, args, options)).stdout;
  }

  /** Not written again if it is right, so that a full disk does not keep a daemon from its sessions. */
  #writeConfig(): void {
    try {
      if (readFileSync(this.#configPath, "utf8") === this.#config) return;
    } catch (error) {
      if (errnoOf(error) !== "ENOENT") throw error;
    }
    writeFileSync(this.#configPath, this.#config, { mode: 0o600 });
  }
}
