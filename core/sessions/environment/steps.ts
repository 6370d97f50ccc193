import { isDeepStrictEqual } from "node:util";
import { inject, injectable } from "tsyringe";
import { AgentdError, isAgentdError, messageOf } from "../../api/errors.js";
import { suggest } from "../../api/nearest.js";
import type { SessionRequest } from "../../api/session.js";
import { refusalOf } from "../../api/validation.js";
import { checkOptions } from "../../plugin/instance.js";
import type { LoadedPlugin } from "../../plugin/loaded-plugin.js";
import type { Prepare, StartFolders, Widening } from "../../plugin/prepare.js";
import type { ConfiguredBackend } from "../backends.js";

type With = NonNullable<SessionRequest["with"]>;

/** A plugin's step, with one request's settings for it. */
export interface Step {
  readonly name: string;
  readonly prepare: Prepare;
  readonly settings: unknown;
}

/** A plugin's own error is passed on; anything else that it throws gets its name. */
export function stepError(name: string, cause: unknown): AgentdError {
  return isAgentdError(cause)
    ? cause
    : new AgentdError(
        "prepare_failed",
        `plugin "${name}" could not prepare the session: ${messageOf(cause)}`,
        { cause },
      );
}

/** The `prepare` steps that plugins bring, and which of them a request means. */
@injectable()
export class Steps {
  constructor(@inject("plugins") private readonly plugins: readonly LoadedPlugin[]) {}

  /** Throws if it is not configured, or has failed. */
  get(name: string): Prepare {
    const prepare = this.#all.get(name);
    if (prepare) return prepare;
    const { failure } = this.plugins.find((plugin) => plugin.name === name) ?? {};
    if (failure !== undefined)
      throw new AgentdError("backend_unavailable", `plugin "${name}" has failed: ${failure}`);
    throw new AgentdError("invalid_request", `no configured plugin named "${name}" prepares sessions`, {
      hint: `${suggest(name, [...this.#all.keys()], "These do")} The config's plugins must list it.`,
    });
  }

  /** The steps for a request, in the order in which they are to run. Throws if any refuses it. */
  async of(asked: With, { name: backend, backend: { local = false } }: ConfiguredBackend): Promise<Step[]> {
    for (const name of Object.keys(asked)) this.get(name);
    const steps: Step[] = [];
    for (const [name, prepare] of this.#all) {
      if (!prepare.always && !Object.hasOwn(asked, name)) continue;
      const settings = await this.#settingsOf(name, asked[name]);
      try {
        await prepare.check?.({ settings, backend, local });
      } catch (error) {
        throw stepError(name, error);
      }
      steps.push({ name, prepare, settings });
    }
    // One that runs for every session may take credentials away, which the others must then not see.
    return steps.sort((a, b) => Number(b.prepare.always ?? false) - Number(a.prepare.always ?? false));
  }

  /** Each way in which `asked` gives more than `held`. */
  async widenings(asked: With, held: With, folders: StartFolders): Promise<Widening[]> {
    const reasons: Widening[] = [];
    for (const [name, entry] of Object.entries(asked)) {
      if (isDeepStrictEqual(entry, held[name])) continue;
      const prepare = this.get(name);
      const wanted = await this.#settingsOf(name, entry);
      const had =
        prepare.always || Object.hasOwn(held, name) ? await this.#settingsOf(name, held[name]) : undefined;
      const reason = prepare.widens
        ? await prepare.widens(wanted, had, folders)
        : `changes its settings for ${name}`;
      if (reason !== undefined) reasons.push(reason);
    }
    return reasons;
  }

  get #all(): Map<string, Prepare> {
    return new Map(
      this.plugins.flatMap(({ name, instance, failure }) =>
        instance?.prepare && failure === undefined ? [[name, instance.prepare] as const] : [],
      ),
    );
  }

  async #settingsOf(name: string, entry: unknown): Promise<unknown> {
    const checked = await checkOptions(this.get(name).settings, structuredClone(entry), ["with", name]);
    if (checked.mistakes) throw refusalOf(checked.mistakes);
    return checked.value;
  }
}
