import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { importerIn } from "../../config/modules.js";
import type { Capabilities } from "../api/capabilities.js";
import { within } from "../api/deadline.js";
import { AgentdError } from "../api/errors.js";
import type { Json } from "../api/history.js";
import { DEFAULT_SIZE } from "../api/size.js";
import { refusalOf } from "../api/validation.js";
import type { Backend, Launch } from "../plugin/backend.js";
import { processCapabilities } from "../plugin/contract-check.js";
import { checkOptions, type Instance, instantiate, NO_SESSIONS } from "../plugin/instance.js";
import type { Plugin } from "../plugin/plugin.js";
import { BaseWanted, openBase } from "./bases.js";
import { Run } from "./run.js";

/** How to run a plugin under test. Its sessions need a POSIX `sh` and the usual small tools. */
export interface ConformanceOptions {
  /** The plugin's options, as in a config entry. */
  readonly options?: Record<string, unknown>;
  /** The backend's options for each session. */
  readonly sessionOptions?: Record<string, unknown>;
  /** The backends that the plugin builds on, by the names that it asks for. Built-ins that need no settings are found. */
  readonly backends?: Readonly<Record<string, Backend>>;
  /** For `network_policy`: a listening TCP port that a session reaches unless it is isolated. Left out, one on loopback. */
  readonly reachable?: { readonly host: string; readonly port: number };
  /** How long to wait for any one thing. 30 s by default. */
  readonly timeoutMs?: number;
}

const ignore = (): void => undefined;
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** The plugin, set up in a scratch folder for one check. */
export class Subject {
  readonly #runs = new Set<Run>();
  readonly #timeoutMs: number;
  readonly #bases = new Map<string, Instance>();
  #instance: Instance | undefined;
  #folder = "";

  constructor(
    private readonly plugin: Plugin,
    private readonly pluginOptions: unknown,
    readonly capabilities: Capabilities,
    readonly options: ConformanceOptions,
  ) {
    this.#timeoutMs = options.timeoutMs ?? 30_000;
  }

  get backend(): Backend {
    if (!this.#instance?.backend) throw new Error("the plugin has no backend");
    return this.#instance.backend;
  }

  async open(): Promise<void> {
    this.#folder ||= await mkdtemp(join(tmpdir(), "agentd-"));
    this.#instance = await this.#setUp();
    const availability = await this.backend.probe?.();
    if (availability?.available === false)
      throw new AgentdError("backend_unavailable", `the backend cannot run here: ${availability.reason}`, {
        hint: availability.hint,
      });
  }

  async #setUp(): Promise<Instance> {
    try {
      return await instantiate(this.plugin, {
        name: this.plugin.name,
        options: this.pluginOptions,
        log: SILENT,
        stateDir: join(this.#folder, "state"),
        sessions: NO_SESSIONS,
        configDir: process.cwd(),
        importModule: importerIn(process.cwd()),
        baseOf: (name) => {
          const base = this.#bases.get(name);
          const backend = this.options.backends?.[name] ?? base?.backend;
          if (!backend) throw new BaseWanted(name);
          return { backend, capabilities: base?.capabilities };
        },
      });
    } catch (error) {
      if (!(error instanceof BaseWanted) || this.#bases.has(error.base)) throw error;
      this.#bases.set(error.base, await openBase(error, this.#folder, SILENT));
      return this.#setUp();
    }
  }

  async #tearDown(): Promise<void> {
    for (const instance of [this.#instance, ...this.#bases.values()]) await instance?.close();
    this.#bases.clear();
  }

  /** Runs a shell script, or the `command` in `changes`. */
  async start(script: string, changes: Partial<Launch> = {}): Promise<Run & { readonly id: string }> {
    const { backend } = this;
    const id = randomBytes(5).toString("hex");
    const options = await checkOptions(backend.sessionOptions, this.options.sessionOptions, [
      "sessionOptions",
    ]);
    if (options.mistakes) throw refusalOf(options.mistakes);
    const launch: Launch = {
      id,
      command: ["sh", "-c", script],
      cwd: backend.local ? this.#folder : undefined,
      ...DEFAULT_SIZE,
      limits: {},
      network: undefined,
      options: options.value,
      stdio: "terminal",
      abort: new AbortController().signal,
      ...changes,
      env: {
        ...(backend.local && { PATH: process.env.PATH ?? "" }),
        TERM: "xterm-256color",
        AGENTD_SESSION: id,
        ...changes.env,
      },
    };
    const run = new Run(this.#timeoutMs);
    run.process = await this.inTime("start()", backend.start(launch, run.sink));
    this.#runs.add(run);
    processCapabilities(this.capabilities, run.process);
    return Object.assign(run, { id });
  }

  /** Lets go of a process and closes the plugin, as a daemon that stops would. Gives the handle as it is stored. */
  async leave(run: Run): Promise<Json> {
    const handle: Json = JSON.parse(JSON.stringify(run.process.handle ?? null));
    await this.inTime("release()", run.process.release?.());
    await this.#tearDown();
    this.#runs.delete(run);
    return handle;
  }

  async recover(handle: Json, offset: number): Promise<Run | undefined> {
    const run = new Run(this.#timeoutMs, offset);
    const process = await this.inTime("recover()", this.backend.recover?.(handle, run.sink, offset));
    if (!process) return undefined;
    run.process = process;
    this.#runs.add(run);
    return run;
  }

  inTime<T>(call: string, work: T | Promise<T>): Promise<T> {
    return within(this.#timeoutMs, work, () => {
      throw new Error(`${call} did not finish in time`);
    });
  }

  /** Ends whatever is still running. Gives the breaches of the sink's contract that were seen. */
  async close(): Promise<string[]> {
    const runs = [...this.#runs];
    await Promise.allSettled(
      runs.map(({ process }) => this.inTime("stop()", process.stop()).finally(() => process.release?.())),
    );
    await this.#tearDown();
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true });
    return runs.flatMap(({ faults }) => faults);
  }
}
