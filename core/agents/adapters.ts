import { isDeepStrictEqual } from "node:util";
import { inject, injectable } from "tsyringe";
import { matchName } from "../../config/resolve.js";
import { type AgentInfo, type AgentMode, modeSchema } from "../api/agent.js";
import { AgentdError } from "../api/errors.js";
import { suggest } from "../api/nearest.js";
import type { SessionRequest } from "../api/session.js";
import type { Agent } from "../plugin/agent.js";
import type { LoadedPlugin } from "../plugin/loaded-plugin.js";

/** An agent that a plugin brings. */
export interface Adapter {
  readonly name: string;
  readonly plugin: string;
  readonly agent: Agent;
}

const modesOf = (agent: Agent): AgentMode[] => modeSchema.options.filter((mode) => agent[mode]);

/** The mode that a request means. Throws if the agent lacks it. */
export function modeOf({ name, agent }: Adapter, wanted: AgentMode | undefined): AgentMode {
  const modes = modesOf(agent);
  const mode = modes.find((each) => each === (wanted ?? each));
  if (mode) return mode;
  throw new AgentdError("invalid_request", `agent "${name}" has no ${wanted} mode`, {
    hint: `It runs in ${modes.join(" or ")} mode.`,
  });
}

/** Whether policy will see what a message to this agent leads to. */
export function asksPermission(agent: Agent | undefined, mode: AgentMode | null | undefined): boolean {
  return (mode ? agent?.[mode] : (agent?.terminal ?? agent?.structured))?.asksPermission === true;
}

/** The configured agents. A name that an earlier plugin has taken becomes `plugin/name`. */
@injectable()
export class Adapters {
  constructor(@inject("plugins") private readonly plugins: readonly LoadedPlugin[]) {}

  get all(): Adapter[] {
    const all: Adapter[] = [];
    for (const { name: plugin, instance, failure } of this.plugins) {
      for (const [name, agent] of Object.entries((failure === undefined && instance?.agents) || {})) {
        const isTaken = all.some((earlier) => earlier.name === name);
        all.push({ name: isTaken ? `${plugin}/${name}` : name, plugin, agent });
      }
    }
    return all;
  }

  describe(): AgentInfo[] {
    return this.all.map(({ name, plugin, agent }) => ({
      name,
      plugin,
      description: agent.description ?? null,
      modes: modesOf(agent),
      command: [...agent.command],
      install: agent.install ?? null,
      backend: agent.backend ?? null,
    }));
  }

  find(name: string | null): Adapter | undefined {
    return this.all.find((adapter) => adapter.name === name);
  }

  get(wanted: string): Adapter {
    const names = this.all.map(({ name }) => name);
    const found = this.find(matchName(wanted, names) ?? null);
    if (found) return found;
    const failed = this.plugins
      .filter(({ failure }) => failure !== undefined)
      .map(({ name, failure }) => ` Plugin "${name}" failed: ${failure}.`);
    const advice =
      names.length > 0
        ? suggest(wanted, names, "Configured")
        : "The config's plugins bring no agents. `agentd init --print` shows the one that does.";
    throw new AgentdError("unknown_agent", `agent "${wanted}" is not configured`, {
      hint: advice + failed.join(""),
    });
  }

  /** On a backend that runs only its own agents, a command is another way to name one. */
  implied(
    { command = [] }: SessionRequest,
    backend: string,
  ): Pick<SessionRequest, "agent" | "args" | "command"> | undefined {
    const found = this.all.find(
      ({ agent }) =>
        agent.backend === backend &&
        isDeepStrictEqual(command.slice(0, agent.command.length), [...agent.command]),
    );
    return (
      found && { agent: found.name, args: command.slice(found.agent.command.length), command: undefined }
    );
  }
}
