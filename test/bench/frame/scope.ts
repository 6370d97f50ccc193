import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const isRunning = (child: ChildProcess) =>
  child.pid !== undefined && child.exitCode === null && child.signalCode === null;

/** Owns processes, folders and sockets, and undoes them in reverse order. */
export class Scope {
  readonly #undos: (() => unknown)[] = [];
  #closed: Promise<void> | undefined;

  onClose(undo: () => unknown) {
    this.#undos.push(undo);
    this.#assertOpen();
  }

  /** Runs `work` in a scope that closes after it, or with this one if that is sooner. */
  async within<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    const inner = new Scope();
    const close = () => inner.close();
    this.onClose(close);
    try {
      return await work(inner);
    } finally {
      await close();
      if (!this.#closed) this.#undos.splice(this.#undos.indexOf(close), 1);
    }
  }

  folder() {
    this.#assertOpen();
    const folder = mkdtempSync(join(tmpdir(), "agentd-bench-"));
    this.onClose(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
    return folder;
  }

  /** The child gets a process group of its own, so that a Ctrl-C leaves its ending to this scope. */
  spawn(file: string, args: string[], options: SpawnOptions, killAfterMs = 3000) {
    this.#assertOpen();
    const child = spawn(file, args, { ...options, detached: true });
    this.onClose(async () => {
      if (!isRunning(child)) return;
      const timer = setTimeout(() => child.kill("SIGKILL"), killAfterMs);
      child.kill();
      await once(child, "exit");
      clearTimeout(timer);
    });
    return child;
  }

  close() {
    this.#closed ??= Promise.resolve().then(async () => {
      for (let undo = this.#undos.pop(); undo; undo = this.#undos.pop()) {
        try {
          await undo();
        } catch (error) {
          console.error("could not clean up:", error);
          process.exitCode = 1;
        }
      }
    });
    return this.#closed;
  }

  get isClosed() {
    return this.#closed !== undefined;
  }

  #assertOpen() {
    if (this.isClosed) throw new Error("the run is over");
  }
}

/** Runs a whole program, and closes its scope however it ends. */
export async function runProgram(main: (scope: Scope) => Promise<void>) {
  const scope = new Scope();
  const exit = (status?: number) => scope.close().then(() => process.exit(status ?? process.exitCode));
  const fail = (error: unknown) => {
    // Closing pulls the ground from under work in progress, whose errors then say nothing.
    if (!scope.isClosed) console.error(error);
    return exit(1);
  };
  for (const end of ["SIGINT", "SIGTERM", "SIGHUP", "disconnect"]) process.on(end, () => void exit(130));
  process.on("uncaughtException", (error) => void fail(error));
  await main(scope).then(() => exit(), fail);
}
