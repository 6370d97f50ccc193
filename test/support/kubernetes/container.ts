import { constants } from "node:os";
import { deferred, errnoOf, listProcesses } from "agentd/plugin";
import { spawnInPty } from "../../../plugins/pty/host/pty-child.js";

/** The kubelet's expansion of `command`, `args` and literal variables. */
export function expand(text: string, env: Record<string, string>) {
  return text.replace(/\$(?:\$|\(([^)]*)\))/g, (whole, name) =>
    name === undefined ? "$" : (env[name] ?? whole),
  );
}

/** A container's process: an ordinary one of this machine, in a pty, confined by nothing. */
export class Container {
  /** Output goes to whoever is attached at that moment, and to the log. */
  readonly attached = new Set<(bytes: Buffer) => void>();
  readonly log: Buffer[] = [];
  readonly exited: Promise<number>;
  readonly child;
  isRunning = true;
  readonly #terminals: Container[] = [];

  constructor(
    command: string[],
    readonly cwd: string,
    readonly env: Record<string, string>,
    isMain = true,
  ) {
    const exit = deferred<number>();
    this.child = spawnInPty(
      { command, cwd, env, cols: 0, rows: 0 },
      {
        output: (bytes) => {
          const copy = Buffer.from(bytes);
          this.log.push(copy);
          for (const send of this.attached) send(copy);
        },
        exited: (code, signal) => {
          this.isRunning = false;
          exit.resolve(code ?? 128 + constants.signals[signal]);
        },
      },
    );
    this.exited = isMain ? exit.promise.then((code) => this.#endTheRest().then(() => code)) : exit.promise;
  }

  /** An exec with a terminal: it has the container's folder and variables, and ends with it. */
  openTerminal(command: string[]) {
    const terminal = new Container(command, this.cwd, this.env, false);
    this.#terminals.push(terminal);
    return terminal;
  }

  kill(signal: NodeJS.Signals) {
    if (this.isRunning) signalIfAlive(this.child.pid, signal);
  }

  /** Nothing in a container outlives its main process. */
  async #endTheRest() {
    for (const terminal of this.#terminals) terminal.kill("SIGKILL");
    const session = this.env.AGENTD_SESSION;
    for (const { pid } of session ? await listProcesses({ session }) : []) signalIfAlive(pid, "SIGKILL");
  }
}

function signalIfAlive(pid: number, signal: NodeJS.Signals) {
  try {
    if (pid > 1) process.kill(pid, signal);
  } catch (error) {
    if (errnoOf(error) !== "ESRCH") throw error;
  }
}
