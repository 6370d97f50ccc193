/// <reference types="node" preserve="true" />

import type { Capabilities } from "../api/capabilities.js";
import type { DaemonEvent, NewLogEntry } from "../api/history.js";
import type { SessionInfo } from "../api/session.js";
import type { Schema } from "../api/validation.js";
import type { Agent } from "./agent.js";
import type { Backend, BackendWith } from "./backend.js";
import type { Access, Routes, Stream } from "./endpoints.js";
import type { Panes } from "./panes.js";
import type { Prepare } from "./prepare.js";

/** The version of this contract. */
export const API_VERSION = 1;

/** Writes one line to the daemon's log: a message, or fields and a message. */
export interface LogMethod {
  (message: string): void;
  (fields: object, message?: string): void;
}

/** The daemon's structured log. */
export type Logger = Readonly<Record<"debug" | "info" | "warn" | "error", LogMethod>>;

/** A plugin's view of the sessions: it observes, and appends to logs. To act, use a caller's client. */
export interface SessionObserver {
  list(): SessionInfo[];
  get(id: string): SessionInfo | undefined;
  /** Calls `listener` with each event, until the returned function is called or the plugin closes. */
  subscribe(listener: (event: DaemonEvent) => unknown): () => void;
  log(id: string, entry: NewLogEntry): void;
}

/** What `setup` is given. */
export interface SetupContext<Options> {
  /** The instance's name: its key in the config. */
  readonly name: string;
  readonly options: Options;
  readonly log: Logger;
  /** A private folder for this instance, kept across restarts. */
  readonly stateDir: string;
  /** The config file's folder, from which its relative paths start. */
  readonly configDir: string;
  readonly sessions: SessionObserver;
  /** A private, stable path for a unix socket, short enough on any system. Names of up to 16 bytes, all in one folder. */
  socketPath(name: string): string;
  /** The default export of a file or package, found and loaded as a plugin's `use` is. */
  importModule(specifier: string): Promise<unknown>;
  /** Registers a cleanup. They run in reverse order at shutdown, and after a failed `setup`. */
  onClose(cleanup: () => unknown): void;
  /** The backend of a plugin that is listed earlier in the config, to build on. Throws if it lacks what it `needs`. */
  backend<const Needs extends Partial<Capabilities> = Partial<Capabilities>>(
    name: string,
    needs?: Needs,
  ): BackendWith<Needs>;
}

/** What a plugin adds to the daemon. Each part is optional. */
export interface Contribution<B = Backend> {
  readonly backend?: B;
  /** Adapters for coding agents, by the name that `agent` in a request means. */
  readonly agents?: Readonly<Record<string, Agent>>;
  readonly panes?: Panes;
  readonly prepare?: Prepare;
  /** Mounted at `/plugins/<instance>/`. */
  readonly routes?: Routes;
  /** The path among those routes of a console for people. The daemon's root, and sign-in links, lead to it. */
  readonly home?: `/${string}`;
  /** WebSockets under the same prefix, by path. A path may have `:params`. */
  readonly streams?: Readonly<Record<string, Stream>>;
  /** By path as it is declared, such as `/ticks` or `GET /items/:id`; `*` covers the rest. Else `operator`. */
  readonly access?: Readonly<Record<string, Access>>;
}

/** A plugin. It is trusted code, and runs in the daemon's process. */
export interface Plugin<Options = unknown, Declared extends Partial<Capabilities> = Partial<Capabilities>> {
  readonly name: string;
  readonly apiVersion: typeof API_VERSION;
  /** Checks the config entry's `options`. Without it, the entry may have none. */
  readonly options?: Schema<Options>;
  /** Backends only. What is left out is false. */
  readonly capabilities?: Declared | CapabilitiesOf<Options, Declared>;
  setup(
    context: SetupContext<Options>,
  ): Awaitable<Contribution<BackendWith<NoInfer<Declared>>>> | Awaitable<void>;
}

type Awaitable<T> = T | Promise<T>;

/** Taken from a method, so that a plugin with its own options is still a `Plugin`. */
type CapabilitiesOf<Options, Declared> = { of(options: Options): Declared }["of"];

/** Returns its argument. It lets the compiler check the backend against the declared capabilities. */
export function definePlugin<
  Options = unknown,
  const Declared extends Partial<Capabilities> = Partial<Capabilities>,
>(plugin: Plugin<Options, Declared>): Plugin<Options, Declared> {
  return plugin;
}
