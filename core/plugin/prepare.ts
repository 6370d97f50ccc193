import type { Json, NewLogEntry } from "../api/history.js";
import type { Schema } from "../api/validation.js";

/** Variables to set; null unsets one. */
export type VariableChanges = Readonly<Record<string, string | null>>;

/** Where a session is to run. */
export interface PrepareTarget<Settings> {
  /** Its entry in the request's `with`, as `settings` gave it. */
  readonly settings: Settings;
  readonly backend: string;
  /** The backend shares the daemon's files and loopback. */
  readonly local: boolean;
}

/** A session that is about to start. */
export interface PrepareContext<Settings> extends PrepareTarget<Settings> {
  readonly id: string;
  /** As the steps before have left them. `cwd` is undefined only where the backend chooses. */
  readonly cwd: string | undefined;
  readonly env: Readonly<Record<string, string>>;
  /**
   * What this step saved for the session that this one resumes, or whose agent started it (`child`). It is there
   * only while the settings are the same, so a child must then get no more than its creator has.
   */
  readonly origin: { readonly kind: "child" | "resume"; readonly saved: Json } | undefined;
  /** Aborted if the session is stopped while it starts. */
  readonly abort: AbortSignal;
  /** Says what is being done now. */
  progress(text: string): void;
  /** Shows a set-up command's output to the caller, on the session's screen and in its log. */
  output(text: string): void;
  log(entry: NewLogEntry): void;
}

/** What a step has set up. */
export interface Prepared {
  /** The folder in which the session starts instead. */
  readonly cwd?: string;
  /** Facts to show with the session. */
  readonly details?: Readonly<Record<string, string>>;
  /** For `variables` and `undo`. It is stored, so give it a version and no secret. */
  readonly saved?: Json;
}

/** A session or one of its companions, which is about to get its variables. */
export interface VariablesContext {
  readonly id: string;
  /** For a companion, the session that `setUp` was run for. */
  readonly parent: string | undefined;
  readonly local: boolean;
  readonly saved: Json;
  /** As the steps before have left them. */
  readonly env: Readonly<Record<string, string>>;
}

/** Where an agent's new session starts from, and where the agent works. Each is undefined unless it is local. */
export interface StartFolders {
  readonly asked: string | undefined;
  readonly held: string | undefined;
}

/** What a start gives an agent. `moderate` is for no more than its own moderate commands could do. */
export type Widening = string | { readonly risk: "moderate" | "high"; readonly reason: string };

/**
 * A step that sets up a session's folder or variables, before the backend starts. Those with `always` run first,
 * so that they govern what the others run. Otherwise the order is the config's.
 */
export interface Prepare<Settings = unknown> {
  /** Checks its entry in a request's `with`. That is stored and shown, so it must need no secret. */
  readonly settings?: Schema<Settings>;
  /** It runs for every session. With no entry in `with`, its settings are those of an empty one. */
  readonly always?: boolean;
  /** Throws to refuse a request, before anything is made or anybody is asked. */
  check?(target: PrepareTarget<Settings>): void | Promise<void>;
  /** Runs once for a session, and not for its companions. If it throws, it must leave nothing behind. */
  setUp?(context: PrepareContext<Settings>): Prepared | undefined | Promise<Prepared | undefined>;
  /** Runs after `setUp`, and again for each companion, which must get the same but for `ownVariables`. */
  variables?(context: VariablesContext): VariableChanges | Promise<VariableChanges>;
  /** The names of those that each companion has its own value of, such as a lease. */
  readonly ownVariables?: readonly string[];
  /** Undoes `setUp`, as the session then failed to start. To act on a session's end, subscribe to it. */
  undo?(session: { readonly id: string; readonly saved: Json }): void | Promise<void>;
  /**
   * Why these settings give an agent's new session more than its creator's do; undefined if they do not.
   * A plain reason is rated `high`. Left out, any change counts.
   */
  widens?(
    asked: Settings,
    held: Settings | undefined,
    folders: StartFolders,
  ): Widening | undefined | Promise<Widening | undefined>;
}
