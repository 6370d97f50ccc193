import { inject, injectable } from "tsyringe";
import type { Settings } from "../../config/schema.js";
import { authoriseStart, type Principal, reaches } from "../access/principal.js";
import { Tokens } from "../access/tokens.js";
import { type Capabilities, requireCapability } from "../api/capabilities.js";
import { within } from "../api/deadline.js";
import { AgentdError, messageOf } from "../api/errors.js";
import { newId } from "../api/ids.js";
import type { SessionRequest } from "../api/session.js";
import { refusalOf } from "../api/validation.js";
import type { Launch, Process } from "../plugin/backend.js";
import { processCapabilities } from "../plugin/contract-check.js";
import { checkOptions } from "../plugin/instance.js";
import type { Logger } from "../plugin/plugin.js";
import type { Commit } from "../store/idempotency.js";
import type { SessionRecord } from "../store/session-store.js";
import { Backends, type ConfiguredBackend } from "./backends.js";
import { type Place, resolveEnvironment } from "./environment.js";
import { newRecord } from "./new-record.js";
import { backendError, discard } from "./process-link.js";
import type { Session } from "./session.js";
import { Sessions } from "./sessions.js";
import { SessionSink } from "./sink.js";

/** A start that takes longer is answered as `starting`, and goes on. */
const PATIENCE_MS = 3000;

/** Where the daemon listens. Empty until it does. */
export interface Address {
  url: string;
  /** With TLS, the certificate that it presents. */
  certificate?: string;
}

/** Holds a start back. It resolves with undefined to let the start go on, or with why it may not. */
export type Hold = (session: Session) => Promise<string | undefined>;

/** What the layers above add to a start. */
export interface StartPlan {
  readonly hold?: Hold;
  readonly record?: Partial<SessionRecord>;
  /** Throws to refuse it. No other start comes between this and `added`. */
  admit?(): void;
  /** What it stores is stored together with the new session. */
  added?(session: Session): void;
  /** Gives what the backend is to run. */
  adapt?(session: Session, launch: Launch, backend: ConfiguredBackend): Promise<Launch>;
}

/** Turns a request into a running session. */
@injectable()
export class Starter {
  readonly #starts = new Set<Promise<unknown>>();
  readonly #daemon = { cwd: process.cwd(), env: { ...process.env } };
  #isOpen = true;

  constructor(
    @inject(Sessions) private readonly sessions: Sessions,
    @inject(Backends) private readonly backends: Backends,
    @inject(Tokens) private readonly tokens: Tokens,
    @inject("settings") private readonly settings: Settings,
    @inject("address") private readonly address: Address,
    @inject("log") private readonly log: Logger,
  ) {}

  /** A start that fails while the caller waits leaves nothing behind; a later failure ends the session. */
  async create(
    request: SessionRequest,
    caller: Principal,
    commit: Commit,
    plan: StartPlan = {},
  ): Promise<Session> {
    const configured = await this.backends.ready(request.backend, request.caller?.env);
    const { name: backend, capabilities } = configured;
    authoriseStart(caller, backend);
    const limits = request.limits ?? {};
    if (Object.keys(limits).length > 0)
      requireCapability({ backend, capabilities }, "resource_limits", "enforce limits");
    if (request.network)
      requireCapability({ backend, capabilities }, "network_policy", "enforce a network policy");
    const options = await checkOptions(configured.backend.sessionOptions, request.options, ["options"]);
    if (options.mistakes) throw refusalOf(options.mistakes);

    // Nothing is awaited from here to `add`, so two requests cannot both take a name or the last place.
    plan.admit?.();
    this.#admit(request.name, caller);
    const id = newId();
    const place = this.#placeOf(request, configured, id, (url) =>
      url && request.audience !== "people"
        ? this.tokens.createForSession({ id, name: request.name }, caller)
        : undefined,
    );
    const workspace = plan.record?.workspace ?? this.#workspaceOf(request, caller);
    const record = newRecord({
      ...request,
      ...plan.record,
      id,
      backend,
      capabilities,
      command: [...place.command],
      cwd: place.cwd,
      security_level: request.security_level ?? this.settings.policy.level,
      workspace,
      has_options: Object.keys(request.options ?? {}).length > 0,
      created_by: caller.name,
      lineage: [caller.id, ...(this.sessions.byId(caller.id)?.record.lineage ?? [])],
    });
    const session = this.sessions.add(record, `created by ${caller.name} on ${backend}`, (added) => {
      commit(id);
      plan.added?.(added);
    });
    session.options = request.options;

    const { cols, rows } = record;
    const { signal: abort } = session.starting;
    const launch: Launch = {
      id,
      ...place,
      workspace,
      cols,
      rows,
      limits,
      network: request.network,
      options: options.value,
      stdio: "terminal",
      abort,
    };
    const begin = (): Promise<AgentdError | undefined> => {
      if (request.hold_output && capabilities.terminal_streaming) session.holdOutput();
      const start = this.#start(session, configured, launch, plan);
      this.#starts.add(start);
      return start.finally(() => this.#starts.delete(start));
    };
    if (plan.hold) {
      void plan.hold(session).then((reason) => {
        if (reason !== undefined) session.exited({ code: null, signal: null, reason });
        else if (!abort.aborted) void begin();
      });
      return session;
    }
    const failure = await within(PATIENCE_MS, begin(), () => undefined);
    if (!failure) return session;
    await this.sessions.forget(session);
    throw failure;
  }

  /** The command, folder and variables that a request would get, but for its own id and token. */
  async preview(request: SessionRequest): Promise<Place> {
    return this.#placeOf(
      request,
      await this.backends.choose(request.backend, request.caller?.env),
      "",
      () => undefined,
    );
  }

  /** Takes no more requests, and gives the starts under way a moment to finish. */
  async close(): Promise<void> {
    this.#isOpen = false;
    await within(PATIENCE_MS, Promise.all(this.#starts), () => undefined);
  }

  /** An agent could name any folder as its own, and so have it mounted. It gets its creator's. */
  #workspaceOf(request: SessionRequest, caller: Principal): string | undefined {
    if (!this.tokens.isAgents(caller)) return request.caller?.cwd;
    return this.sessions.creatorOf(caller)?.record.workspace ?? undefined;
  }

  #placeOf(
    request: SessionRequest,
    { backend }: ConfiguredBackend,
    id: string,
    tokenFor: (url: string | undefined) => string | undefined,
  ): Place {
    const isLocal = backend.local === true;
    const url = isLocal ? this.address.url : this.settings.server.publicUrl;
    const isSecret = (value: string): boolean => this.tokens.reveals(value);
    return resolveEnvironment(request, {
      id,
      isLocal,
      daemon: this.#daemon,
      url,
      token: tokenFor(url),
      isSecret,
    });
  }

  #admit(name: string | undefined, caller: Principal): void {
    if (!this.#isOpen) throw new AgentdError("shutting_down", "the daemon is stopping");
    const { live } = this.sessions;
    const holder =
      name === undefined ? undefined : live.find(({ record }) => record.name === name || record.id === name);
    if (holder && !reaches(caller, holder.record))
      throw new AgentdError("name_taken", `the name ${JSON.stringify(name)} is not free`, {
        hint: "Choose another.",
      });
    if (holder) {
      throw new AgentdError(
        "name_taken",
        `the name ${JSON.stringify(name)} belongs to the live session ${holder.id}`,
        {
          hint: `Choose another, join that one with \`agentd attach ${holder.id}\`, or end it with \`agentd kill ${holder.id}\`.`,
        },
      );
    }
    if (live.length >= this.settings.limits.sessions) {
      throw new AgentdError(
        "too_many_sessions",
        `the limit of ${this.settings.limits.sessions} live sessions is reached`,
        {
          hint: "End some with `agentd kill`, or raise limits.sessions in the config.",
        },
      );
    }
  }

  /** Gives the reason if it failed. */
  async #start(
    session: Session,
    configured: ConfiguredBackend,
    launch: Launch,
    { adapt }: StartPlan,
  ): Promise<AgentdError | undefined> {
    const reports = new SessionSink(session, "starting", !configured.backend.answersQueries);
    try {
      const adapted = adapt ? await adapt(session, launch, configured) : launch;
      launch.abort.throwIfAborted();
      const process = await configured.backend.start(adapted, reports.sink);
      const capabilities = await this.#check(configured, process);
      if (launch.abort.aborted) await discard(process);
      else {
        session.running(process, capabilities, "started");
        reports.goLive(process);
      }
      return undefined;
    } catch (cause) {
      reports.cut();
      if (launch.abort.aborted) return undefined;
      const error = backendError(configured.name, "start the session", cause);
      session.releaseOutput();
      session.exited({ code: null, signal: null, reason: error.message });
      return error;
    }
  }

  /** A process that contradicts its plugin's capabilities is stopped, and fails the plugin. */
  async #check({ plugin, capabilities }: ConfiguredBackend, process: Process): Promise<Capabilities> {
    try {
      return processCapabilities(capabilities, process);
    } catch (error) {
      this.log.error(
        { plugin: plugin.name, reason: messageOf(error) },
        "a plugin failed its capability check",
      );
      const stopped = within(PATIENCE_MS, discard(process), () => undefined);
      await stopped.catch((err: unknown) => this.log.warn({ err }, "its process could not be stopped"));
      // Rolling the plugin back would cut off the sessions that it is running well.
      const isInUse = this.sessions.live.some(({ record, link }) => link && record.backend === plugin.name);
      if (!isInUse) await plugin.fail(messageOf(error));
      throw error;
    }
  }
}
