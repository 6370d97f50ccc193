import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { type Availability, errnoOf, messageOf, type SetupContext } from "agentd/plugin";
import type { Options } from "./options.js";

const OLDEST_VERSION = [3, 2] as const;
const COMMAND_MS = 10_000;
/** A server hands its own environment to every pane, so it gets only these. */
const SERVER_VARIABLES = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERMINFO", "TERMINFO_DIRS"];
const INSTALL_HINT =
  "Install it with your package manager, such as `apt install tmux` or `brew install tmux`.";

function configOf({ historyLimit }: Options): string {
  return `# Written by agentd, for its own tmux servers.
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
set -gq remain-on-exit-format ""
`;
}

/** The tmux program, with the config, environment and sockets that agentd runs it with. */
export class Installation {
  readonly binary: string;
  readonly configPath: string;
  readonly env: NodeJS.ProcessEnv = Object.fromEntries(
    SERVER_VARIABLES.map((name) => [name, process.env[name]]),
  );

  constructor(private readonly context: SetupContext<Options>) {
    this.binary = context.options.binary;
    this.configPath = join(context.stateDir, "tmux.conf");
    this.#writeConfig(configOf(context.options));
  }

  serverSocket(session: string): string {
    return this.context.socketPath(session);
  }

  keeperSocket(session: string): string {
    return this.context.socketPath(`${session}.in`);
  }

  /** The sessions that have a server's socket, alive or not. */
  sessionsWithSockets(): string[] {
    return readdirSync(dirname(this.serverSocket("any"))).flatMap(
      (name) => /^([a-z0-9]+)\.sock$/.exec(name)?.[1] ?? [],
    );
  }

  async exec(args: readonly string[]): Promise<string> {
    return (await promisify(execFile)(this.binary, args, { env: this.env, cwd: "/", timeout: COMMAND_MS }))
      .stdout;
  }

  async probe(): Promise<Availability> {
    let version: string;
    try {
      version = (await this.exec(["-V"])).trim();
    } catch (error) {
      const fault = errnoOf(error) === "ENOENT" ? "is not installed" : `does not run: ${messageOf(error)}`;
      return { available: false, reason: `${this.binary} ${fault}`, hint: INSTALL_HINT };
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

  /** Not written again if it is right, so that a full disk does not keep a daemon from its sessions. */
  #writeConfig(config: string): void {
    try {
      if (readFileSync(this.configPath, "utf8") === config) return;
    } catch (error) {
      if (errnoOf(error) !== "ENOENT") throw error;
    }
    writeFileSync(this.configPath, config, { mode: 0o600 });
  }
}
