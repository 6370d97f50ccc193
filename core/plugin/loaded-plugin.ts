import { failAfter, within } from "../api/deadline.js";
import { messageOf } from "../api/errors.js";
import type { Availability } from "./backend.js";
import type { Instance } from "./instance.js";

/** The first probe may have to load the backend's library, on a busy machine. */
const PROBE_MS = 20_000;
const FRESH_MS = { available: 10_000, unavailable: 1000 };
/** How long a caller waits for a probe before it takes the previous answer. */
const PATIENCE_MS = 500;

/** A configured plugin in a running daemon: set up, or failed with a reason. */
export class LoadedPlugin {
  readonly instance: Instance | undefined;
  #failure: string | undefined;
  #known: { readonly availability: Availability; readonly at: number } | undefined;
  #probing: Promise<Availability> | undefined;

  constructor(
    readonly name: string,
    outcome: Instance | { readonly failure: string },
  ) {
    if ("failure" in outcome) this.#failure = outcome.failure;
    else this.instance = outcome;
  }

  get failure(): string | undefined {
    return this.#failure;
  }

  /** For a fault that shows only after setup, such as a process that contradicts the capabilities. */
  async fail(reason: string): Promise<void> {
    this.#failure ??= reason;
    await this.instance?.close();
  }

  /** Whether it can run here now. Never throws, and a slow probe delays only the first caller. */
  async availability(): Promise<Availability> {
    if (this.#failure !== undefined) {
      return {
        available: false,
        reason: this.#failure,
        hint: "Fix the plugin or its entry, then run `agentd restart`.",
      };
    }
    const known = this.#known;
    const freshFor = FRESH_MS[known?.availability.available ? "available" : "unavailable"];
    if (known && performance.now() - known.at < freshFor) return known.availability;
    this.#probing ??= this.#probe().then((availability) => {
      this.#known = { availability, at: performance.now() };
      this.#probing = undefined;
      return availability;
    });
    return known ? within(PATIENCE_MS, this.#probing, () => known.availability) : this.#probing;
  }

  async #probe(): Promise<Availability> {
    const backend = this.instance?.backend;
    if (!backend?.probe) return { available: true };
    try {
      const answer = await failAfter(PROBE_MS, backend.probe(), "its probe gave no answer");
      if (typeof answer?.available !== "boolean") throw new Error("its probe did not return { available }");
      return answer;
    } catch (error) {
      return { available: false, reason: messageOf(error) };
    }
  }
}
