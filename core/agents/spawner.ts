import { inject, injectable } from "tsyringe";
import type { Principal } from "../access/principal.js";
import { AgentdError } from "../api/errors.js";
import type { SessionRequest } from "../api/session.js";
import { quoted } from "../api/shell-quoting.js";
import { AgentStarts, type Teammate } from "../commands/agent-starts.js";
import { judgementOf, Policy, worstOf } from "../commands/policy.js";
import { Backends } from "../sessions/backends.js";
import type { Session } from "../sessions/session.js";
import { Sessions } from "../sessions/sessions.js";
import { Starter, type StartPlan } from "../sessions/starter.js";
import type { Commit } from "../store/idempotency.js";
import { type Adapter, Adapters, asksPermission, modeOf } from "./adapters.js";
import { Conversations } from "./conversations.js";
import { judgeMessage } from "./message-policy.js";
import { newMessage } from "./new-message.js";
import { continuationOf, refuseIfTaken } from "./resume.js";
import { TeamPanes } from "./team-panes.js";

const NEED_AN_AGENT = ["mode", "prompt", "args"] as const;

/** The one way to a new session, whoever asks and whatever it runs. */
@injectable()
export class Spawner {
  constructor(
    @inject(Starter) private readonly starter: Starter,
    @inject(AgentStarts) private readonly agentStarts: AgentStarts,
    @inject(Sessions) private readonly sessions: Sessions,
    @inject(Backends) private readonly backends: Backends,
    @inject(Adapters) private readonly adapters: Adapters,
    @inject(Conversations) private readonly conversations: Conversations,
    @inject(TeamPanes) private readonly panes: TeamPanes,
    @inject(Policy) private readonly policy: Policy,
  ) {}

  async spawn(asked: SessionRequest, caller: Principal, commit: Commit): Promise<Session> {
    const earlier = asked.resume === undefined ? undefined : this.sessions.get(asked.resume, caller);
    let request = earlier
      ? continuationOf(earlier, asked, this.sessions.live)
      : await this.#withImpliedAgent(asked);
    let plan: StartPlan = { record: { leader_places: this.panes.placesOf(asked, caller) } };
    let teammate: Teammate | undefined;

    if (request.agent === undefined) this.#refuseAgentFields(request);
    else {
      const adapter = this.adapters.get(request.agent);
      plan = this.#planFor(adapter, request, caller, earlier, plan);
      const freeBackend = caller.role === "agent" ? await this.#freeBackend(adapter, caller) : undefined;
      teammate = this.#teammateOf(adapter, request, freeBackend);
      const command = [...(request.command ?? adapter.agent.command), ...(request.args ?? [])];
      request = {
        ...request,
        command,
        backend: (await this.#pinnedBackend(adapter, request)) ?? request.backend ?? freeBackend,
      };
    }
    const session = await (caller.role === "agent"
      ? this.agentStarts.create(request, caller, commit, plan, teammate)
      : this.starter.create(request, caller, commit, plan));
    await this.panes.show(session, asked);
    return session;
  }

  async #withImpliedAgent(request: SessionRequest): Promise<SessionRequest> {
    if (request.agent !== undefined || !this.adapters.all.some(({ agent }) => agent.backend)) return request;
    const { name } = await this.backends.choose(request.backend, request.caller?.env);
    return { ...request, ...this.adapters.implied(request, name) };
  }

  /** A prompt that was typed into a shell would be run. */
  #refuseAgentFields(request: SessionRequest): void {
    const given = NEED_AN_AGENT.find((field) => request[field] !== undefined);
    if (!given) return;
    const names = this.adapters.all.map(({ name }) => name).join(", ") || "none";
    throw new AgentdError("invalid_request", `"${given}" needs "agent"`, {
      hint: `Name one (--agent). Configured: ${names}.`,
    });
  }

  #planFor(
    adapter: Adapter,
    request: SessionRequest,
    caller: Principal,
    earlier: Session | undefined,
    base: StartPlan,
  ): StartPlan {
    const { command = null, args = [], prompt } = request;
    return {
      record: {
        ...base.record,
        agent: adapter.name,
        mode: modeOf(adapter, request.mode),
        agent_start: { command, args },
        conversation_id: earlier?.record.conversation_id,
        resumed_from: earlier?.id,
        workspace: earlier?.record.workspace,
      },
      admit: () => earlier && refuseIfTaken(earlier, this.sessions.live),
      added: (session) => {
        const { messages } = this.conversations.of(session);
        if (prompt !== undefined)
          messages.add(newMessage(session, prompt, caller, this.sessions.byId(caller.id)?.id));
      },
      adapt: (session, launch, backend) => this.conversations.launch(session, adapter, launch, backend),
    };
  }

  async #pinnedBackend({ name, agent }: Adapter, { backend }: SessionRequest): Promise<string | undefined> {
    if (agent.backend === undefined || backend === undefined || this.backends.isAuto(backend))
      return agent.backend;
    if ((await this.backends.choose(backend)).name === agent.backend) return agent.backend;
    throw new AgentdError("invalid_request", `agent "${name}" runs only on the backend "${agent.backend}"`, {
      hint: "Leave `backend` out.",
    });
  }

  /** An agent that is tied to a backend says nothing of where its creator or its teammates belong. Among local ones, none confines more. */
  async #freeBackend({ agent }: Adapter, caller: Principal): Promise<string | undefined> {
    const creator = this.sessions.creatorOf(caller)?.record;
    const isCreatorPinned = this.adapters.find(creator?.agent ?? null)?.agent.backend !== undefined;
    if (agent.backend === undefined && !isCreatorPinned) return undefined;
    const [held, wanted] = await Promise.all([
      this.backends.choose(creator?.backend),
      this.backends.choose(agent.backend),
    ]);
    return held.backend.local ? wanted.name : undefined;
  }

  /** A program or arguments of the caller's choosing could turn the teammate's permission requests off. */
  #teammateOf(
    { name, agent }: Adapter,
    { command, args = [], prompt, mode }: SessionRequest,
    freeBackend: string | undefined,
  ): Teammate {
    const line = [...(command ?? [name]), ...args].map(quoted).join(" ");
    const isChosen = command !== undefined || (args.length > 0 && agent.backend === undefined);
    return {
      text: prompt === undefined ? line : `${line}\nwith the prompt: ${prompt}`,
      freeBackend,
      judge: async (level, place) =>
        worstOf(
          isChosen
            ? judgementOf("high", "chooses a coding agent's program or arguments", level)
            : judgementOf("moderate", "starts a coding agent", level),
          ...(isChosen ? [await this.policy.judge(line, level, place)] : []),
          ...(prompt === undefined
            ? []
            : [
                await judgeMessage(prompt, this.policy, {
                  level,
                  place,
                  asksPermission: asksPermission(agent, mode),
                }),
              ]),
        ),
    };
  }
}
