import type { Capabilities } from "../api/capabilities.js";
import type { Json, NewLogEntry } from "../api/history.js";
import type { Exit } from "../api/session.js";
import type { Size } from "../api/size.js";
import type { Health } from "../api/terminal.js";
import type { Schema } from "../api/validation.js";
import type { AgentMessage } from "./agent.js";

export type { Exit };

/** What to start. */
export interface Launch extends Size {
  /** The session's id: lower-case letters and digits, never used twice. */
  readonly id: string;
  /** The program and its arguments. Never empty. */
  readonly command: readonly string[];
  /** Undefined only on a backend that is not `local`, which then chooses. */
  readonly cwd: string | undefined;
  /** The caller's folder on the daemon's machine, for a backend that mounts it. An agent gets its creator's. */
  readonly workspace?: string;
  /** On a `local` backend the whole environment; elsewhere, what to add to the place's own. */
  readonly env: Readonly<Record<string, string>>;
  /** `memory` is in bytes. Refuse, with `capability_missing`, a limit that you cannot enforce. */
  readonly limits: { readonly memory?: number; readonly cpus?: number; readonly pids?: number };
  readonly network: "internet" | "isolated" | "host" | undefined;
  /** The request's `options`, as `sessionOptions` gave them. */
  readonly options: unknown;
  /** `pipes` only reaches a backend that declares it. */
  readonly stdio: "terminal" | "pipes";
  /**
   * For a companion: the handle of the running process in whose place it starts, with that one's folder and user.
   * The place is already confined, so `limits` and `network` are empty, and `options` may be lost.
   */
  readonly parent?: Json;
  /** Aborted if the session is stopped while it starts. */
  readonly abort: AbortSignal;
}

/** Where a backend reports. Any of these may be called before `start` or `recover` has resolved. */
export interface Sink {
  /** The bytes now belong to the core: do not write to their buffer again. */
  output(bytes: Uint8Array): void;
  /** Once, after the last output. */
  exited(exit: Exit): void;
  /** A step of a slow start. */
  progress(text: string): void;
  /** The link is lost, and the process may still be running. */
  disconnected(reason: string): void;
  connected(): void;
  /**
   * Output was lost. `screen` redraws the terminal from blank, if that is known. A backend that
   * uses offsets passes `lostBytes`, so that the core's count stays in step with its own.
   */
  gap(screen?: Uint8Array, lostBytes?: number): void;
  /** The terminal's size changed, other than as `resize` asked. */
  resized(size: Size): void;
  log(entry: NewLogEntry): void;
}

/** The job that reads a terminal's input now. */
export interface Foreground {
  /** Its first process, as the session's own programs number it. */
  readonly pid: number;
  /** Its first program, with its arguments. Empty if that one has ended. */
  readonly command: readonly string[];
  /** Has the shell with this pid drop the rest of its command line. With `force`, also kills the job that it waits for. */
  interrupt(shell: number, force: boolean): void | Promise<void>;
}

/** A running program. Only `stop` is needed. */
export interface Process {
  /** Ends it, with its children. Also called after the exit, for children that outlived it. */
  stop(): Promise<void>;
  /** Needs `interactive`. Resolves when more may be written. */
  write?(bytes: Uint8Array): Promise<void>;
  resize?(cols: number, rows: number): void | Promise<void>;
  signal?(signal: NodeJS.Signals): void | Promise<void>;
  /** Lets exec know a shell's prompt from a program's, where it would otherwise judge by the screen. */
  foreground?(): Promise<Foreground | undefined>;
  /** Stops calling `output` soon, and holds the program back, until `resume`. */
  pause?(): void;
  resume?(): void;
  /** Needs `health_check`. */
  health?(): Promise<Health>;
  /** The screen's text, for a backend without `terminal_streaming`. */
  readScreen?(): Promise<string>;
  /** Takes messages in place of typing, where the session has no agent. Resolves at the turn's end, with any answer. */
  message?(message: AgentMessage): Promise<string | undefined> | Promise<void>;
  /** What `recover` and a companion's `start` are given. With `persistence` it is stored, so give it a version and no secret. */
  readonly handle?: Json;
  /** The first `offset` bytes of output are stored, and `recover` will not ask for them. */
  ack?(offset: number): void;
  /** Lets go of it, and leaves it running. Also called once its exit is stored, which you may then forget. */
  release?(): Promise<void>;
  /** Declared capabilities that this one process lacks, set to false. */
  readonly capabilities?: Partial<Capabilities>;
  /** Overrides the backend's, from when `start` or `recover` resolves: hold output back until then. */
  readonly answersQueries?: boolean;
  /** Facts to show with the session. `attach_command` says how to reach it without agentd. */
  readonly details?: Readonly<Record<string, string>>;
}

/** Whether a backend can run here now. If not, `reason` says why, and `hint` what to do. */
export type Availability =
  | { readonly available: true; readonly detail?: string }
  | {
      readonly available: false;
      readonly reason: string;
      readonly hint?: string;
      /** It cannot start sessions now, and can still list and recover those that it has. */
      readonly keepsSessions?: boolean;
    };

/** A process that this installation started. */
export interface Found {
  readonly id: string;
  readonly handle: Json;
}

/** Runs programs somewhere. It moves bytes and reports an exit; the core builds the rest. */
export interface Backend<P extends Process = Process> {
  start(launch: Launch, sink: Sink): Promise<P>;
  probe?(): Promise<Availability>;
  /**
   * Needs `persistence`. Finds a process again, and reports what it printed from `offset` on, or a gap,
   * before resolving. Resolve with undefined only if it is surely gone; throw if you cannot tell.
   */
  recover?(handle: Json, sink: Sink, offset: number): Promise<P | undefined>;
  /** Lets the core find processes whose start was cut short by a crash. */
  list?(): Promise<Found[]>;
  /** Checks a request's `options`. Without it, a request may have none. */
  readonly sessionOptions?: Schema;
  /** It shares the daemon's files and loopback. */
  readonly local?: boolean;
  /** It honours `Launch.parent`. A backend that is not `local` gives no companions without this. */
  readonly opensCompanions?: boolean;
  /** It is a terminal itself, so the core answers no terminal queries. */
  readonly answersQueries?: boolean;
}

type Needs<Declared, Name extends string, Members> =
  Declared extends Record<Name, true> ? Required<Members> : unknown;

/** The members that a process must have, given the declared capabilities. */
export type ProcessWith<Declared> = Process &
  Needs<Declared, "interactive", Pick<Process, "write">> &
  Needs<Declared, "health_check", Pick<Process, "health">> &
  Needs<Declared, "persistence", Pick<Process, "handle">>;

/** The members that a backend must have, given the declared capabilities. */
export type BackendWith<Declared> = Backend<ProcessWith<Declared>> &
  Needs<Declared, "persistence", Pick<Backend<ProcessWith<Declared>>, "recover">>;
