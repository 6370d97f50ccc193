import {
  AgentdError,
  type Backend,
  type Driver,
  type DriverContext,
  type Launch,
  messageOf,
  type SetupContext,
  type Sink,
} from "agentd/plugin";
import type { InProcessAgent } from "./api.js";
import { Inbox } from "./inbox.js";
import { agentSchema, type Options } from "./options.js";
import { Run } from "./run.js";
import { asDaemon } from "./stray-errors.js";

/** Runs the configured functions. A command is an agent's name, and then its arguments. */
export class InProcessBackend implements Backend<Run> {
  readonly local = true;
  readonly #inboxes = new Map<string, Inbox>();

  constructor(private readonly context: SetupContext<Options>) {}

  /** The core asks for a session's driver before it starts the session. */
  drive(session: DriverContext): Driver {
    const inbox = new Inbox(
      (...events) => asDaemon(() => session.report(...events)),
      () => this.#inboxes.delete(session.id),
    );
    this.#inboxes.set(session.id, inbox);
    return inbox;
  }

  async start(launch: Launch, sink: Sink): Promise<Run> {
    const agent = await this.#load(launch.command[0] ?? "");
    launch.abort.throwIfAborted();
    const inbox = this.#inboxes.get(launch.id);
    if (!inbox)
      throw new AgentdError("invalid_request", `backend "${this.context.name}" runs only its own agents`);
    const run = new Run(inbox, sink, this.context.options.stopGraceMs);
    run.begin(agent, { ...launch, cwd: launch.cwd ?? process.cwd() });
    return run;
  }

  /** A module is imported when a session needs it, so one that is broken or slow keeps no other agent from running. */
  async #load(name: string): Promise<InProcessAgent> {
    const { agents } = this.context.options;
    const source = Object.hasOwn(agents, name) ? agents[name] : undefined;
    if (source === undefined) {
      throw new AgentdError("program_not_found", `backend "${this.context.name}" has no agent "${name}"`, {
        hint: `Its agents: ${Object.keys(agents).join(", ") || "none"}. They are named in its \`agents\` option.`,
      });
    }
    if (typeof source !== "string") return source;
    const exported = await this.context.importModule(source).catch((cause: unknown) => {
      throw new AgentdError("program_not_found", `agent "${name}" does not load: ${messageOf(cause)}`, {
        cause,
      });
    });
    const { data: agent } = agentSchema.safeParse(exported);
    if (!agent)
      throw new AgentdError("program_not_found", `the default export of ${source} is not a function`);
    return agent;
  }
}
