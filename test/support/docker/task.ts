import { existsSync, readdirSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import type { Child } from "../../../plugins/pty/host/child.js";
import { spawnOnPipes } from "../../../plugins/pty/host/piped-child.js";
import { spawnInPty } from "../../../plugins/pty/host/pty-child.js";
import { framed } from "./protocol.js";

export interface TaskSpec {
  command: string[];
  cwd: string;
  env: string[];
  /** Rows, then columns. */
  size: readonly number[] | null | undefined;
}

/** The live processes of the terminal session that `leader` began. */
function processesLedBy(leader: number) {
  return readdirSync("/proc")
    .filter((name) => Number(name) > 1)
    .filter((pid) => {
      try {
        const [state, , , session] = readFileSync(`/proc/${pid}/stat`, "latin1").split(") ").pop().split(" ");
        return state !== "Z" && Number(session) === leader;
      } catch {
        return false;
      }
    })
    .map(Number);
}

function send(pid: number, signal: string) {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/** A real process on this machine, and the connections that are attached to it. */
export class Task {
  exitCode: number | undefined;
  #child: Child | undefined;
  readonly #clients = new Set<Duplex>();

  constructor(readonly isTerminal: boolean) {}

  get isRunning() {
    return this.#child !== undefined && this.exitCode === undefined;
  }

  start({ command, cwd, env, size }: TaskSpec, output: (bytes: Buffer) => void, exited: () => void) {
    const variables = Object.fromEntries(env.map((pair) => pair.split(/=(.*)/s, 2)));
    const program = { command, cwd, env: variables, rows: size?.[0] ?? 0, cols: size?.[1] ?? 0 };
    this.#child = (this.isTerminal ? spawnInPty : spawnOnPipes)(program, {
      output: (reused) => {
        const bytes = Buffer.from(reused);
        output(bytes);
        for (const client of this.#clients) client.write(framed(bytes, this.isTerminal));
        this.#regulate();
      },
      exited: (code, signal) => {
        this.exitCode = code ?? 128 + constants.signals[signal];
        exited();
        for (const client of this.#clients) client.end();
        this.#clients.clear();
      },
    });
  }

  /** Input that may be the start of the detach keys is held back. A client that leaves ends nothing. */
  attach(client: Duplex, detachKeys: number[]) {
    this.#clients.add(client);
    let matched = 0;
    client.on("data", (bytes: Buffer) => {
      const passed: number[] = [];
      for (const byte of bytes) {
        if (!this.isTerminal || byte !== detachKeys[matched]) {
          passed.push(...detachKeys.slice(0, matched), byte);
          matched = 0;
        } else if (++matched === detachKeys.length) return void client.destroy();
      }
      if (passed.length > 0) this.#child?.write(Buffer.from(passed), () => undefined);
    });
    client.on("drain", () => this.#regulate()).on("end", () => client.destroy());
    client.on("close", () => {
      this.#clients.delete(client);
      this.#regulate();
    });
  }

  resize(cols: number, rows: number) {
    this.#child?.resize(cols, rows);
  }

  signal(signal: string) {
    if (this.isRunning) send(this.#child.pid, signal);
  }

  /** As the kernel ends a container's processes with its first. */
  killAll() {
    const leader = this.#child?.pid;
    const isReused = !this.isRunning && existsSync(`/proc/${leader}`);
    if (leader && !isReused) for (const pid of processesLedBy(leader)) send(pid, "SIGKILL");
  }

  #regulate() {
    if (this.isRunning) this.#child.setReading(![...this.#clients].some((it) => it.writableNeedDrain));
  }
}
