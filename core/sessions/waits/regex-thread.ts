import { Worker } from "node:worker_threads";
import { inject, injectable } from "tsyringe";
import type { Settings } from "../../../config/schema.js";
import { type Deferred, deferred } from "../../api/deadline.js";
import { AgentdError } from "../../api/errors.js";
import type { RegexJob, RegexVerdict } from "./regex-worker.js";

const IDLE_MS = 30_000;

/** Tests regular expressions away from the daemon's thread, so that a slow one delays no terminal. */
@injectable()
export class RegexThread {
  readonly #jobs = new Map<number, Deferred<boolean | undefined>>();
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  #lastId = 0;

  constructor(@inject("settings") private readonly settings: Settings) {}

  async test(regex: RegExp, text: string): Promise<boolean> {
    const timeout = this.settings.limits.regexMs;
    const verdict = deferred<boolean | undefined>();
    this.#jobs.set(++this.#lastId, verdict);
    clearTimeout(this.#idle);
    this.#worker ??= this.#start();
    this.#worker.postMessage({ id: this.#lastId, regex, text, timeout } satisfies RegexJob);
    const matched = await verdict.promise;
    if (matched !== undefined) return matched;
    throw new AgentdError("regex_too_slow", `the regex ran for more than ${timeout} ms on this screen`, {
      hint: "Avoid nested repetition such as (a+)+, or wait for plain text.",
    });
  }

  async close(): Promise<void> {
    const worker = this.#worker;
    this.#fail(new AgentdError("shutting_down", "the daemon is stopping"));
    await worker?.terminate();
  }

  #start(): Worker {
    return new Worker(new URL("./regex-worker.js", import.meta.url), { execArgv: [] })
      .on("message", ({ id, matched }: RegexVerdict) => {
        this.#jobs.get(id)?.resolve(matched);
        this.#jobs.delete(id);
        if (this.#jobs.size === 0) this.#idle = setTimeout(() => void this.close(), IDLE_MS).unref();
      })
      .on("error", (error) => this.#fail(error));
  }

  #fail(error: unknown): void {
    clearTimeout(this.#idle);
    this.#worker = undefined;
    for (const job of this.#jobs.values()) job.reject(error);
    this.#jobs.clear();
  }
}
