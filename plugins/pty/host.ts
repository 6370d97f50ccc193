import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Launch } from "agentd/plugin";
import { HostConnection } from "./host-connection.js";

const MAIN = fileURLToPath(new URL("./host/main.js", import.meta.url));
const START_MS = 15_000;
const POLL_MS = 5;
/** An unused connection is kept this long, so that a run of short sessions shares one host. */
const LINGER_MS = 2000;

/** The use of a host's connection. The host exits once nobody uses it and it holds no session. */
export interface Lease {
  readonly connection: HostConnection;
  end(): void;
}

/** Finds or starts the host process for one kind of stdio. */
export class Host {
  #connection: HostConnection | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #leases = 0;
  #linger: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(
    private readonly stdio: Launch["stdio"],
    private readonly socketPath: string,
    private readonly folder: string,
  ) {}

  /** Undefined if no host is running. */
  find(): Promise<Lease | undefined> {
    return this.#inTurn(async () => {
      const connection = await this.#connect();
      return connection && this.#lease(connection);
    });
  }

  findOrStart(): Promise<Lease> {
    return this.#inTurn(async () => this.#lease((await this.#connect()) ?? (await this.#start())));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#turn;
    clearTimeout(this.#linger);
    this.#connection?.close();
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.#isClosed) return Promise.reject(new Error("the plugin is closed"));
    const result = this.#turn.then(work);
    this.#turn = Promise.allSettled([result]).then(() => undefined);
    return result;
  }

  async #connect(): Promise<HostConnection | undefined> {
    clearTimeout(this.#linger);
    if (!this.#connection?.isOpen) this.#connection = await HostConnection.open(this.socketPath);
    return this.#connection;
  }

  #lease(connection: HostConnection): Lease {
    let hasEnded = false;
    this.#leases++;
    clearTimeout(this.#linger);
    return {
      connection,
      end: () => {
        if (hasEnded) return;
        hasEnded = true;
        if (--this.#leases === 0)
          this.#linger = setTimeout(() => this.#connection?.close(), LINGER_MS).unref();
      },
    };
  }

  async #start(): Promise<HostConnection> {
    const logPath = join(this.folder, "host.log");
    let fault: string | undefined;
    const log = openLog(logPath);
    // No variable of the daemon's reaches it, and no signal meant for the daemon's terminal.
    spawn(process.execPath, ["--max-semi-space-size=2", MAIN, this.socketPath, this.folder, this.stdio], {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["ignore", "ignore", log],
    })
      .on("error", (error) => {
        fault = error.message;
      })
      .on("exit", (code, signal) => {
        fault = `it ended with ${signal ?? `code ${code}`}`;
      })
      .unref();
    if (log !== "ignore") closeSync(log);

    for (const deadline = performance.now() + START_MS; performance.now() < deadline; await sleep(POLL_MS)) {
      const faultBefore = fault;
      const connection = await this.#connect();
      if (connection) return connection;
      if (faultBefore) break;
    }
    throw new Error(`the pty host did not start: ${fault ?? "it timed out"}; see ${logPath}`);
  }
}

function openLog(path: string): number | "ignore" {
  try {
    return openSync(path, "a", 0o600);
  } catch {
    // A full disk is no reason to refuse a terminal.
    return "ignore";
  }
}
