import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { AgentdError, messageOf } from "../../api/errors.js";
import type { Json } from "../../api/history.js";
import { variablesSchema } from "../../api/session.js";
import type { Prepare, PrepareContext } from "../../plugin/prepare.js";
import type { Session } from "../session.js";
import { layered, type Variables } from "./layers.js";
import { SetupOutput } from "./setup-output.js";
import { type Step, stepError } from "./steps.js";

const preparedSchema = z.object({
  cwd: z.string().min(1).optional(),
  details: z.record(z.string(), z.coerce.string()).optional(),
  saved: z.json().default(null),
});

/** The session from which a new one comes. */
export interface Origin {
  readonly kind: "child" | "resume";
  readonly session: Session;
}

/** One start's run through the `prepare` steps. It remembers what to undo. */
export class Preparation {
  readonly #done: { readonly name: string; readonly prepare: Prepare; readonly saved: Json }[] = [];

  constructor(
    private readonly session: Session,
    private readonly isLocal: boolean,
    public env: Variables,
  ) {}

  async setUp(steps: readonly Step[], origin: Origin | undefined): Promise<void> {
    const output = new SetupOutput(this.session);
    try {
      for (const step of steps) await this.#run(step, origin, output);
    } finally {
      output.end();
    }
  }

  /** Applies a step's variables, for a session or a companion. */
  async addVariables(name: string, prepare: Prepare, saved: Json): Promise<void> {
    const { id, record } = this.session;
    try {
      const context = {
        id,
        parent: record.parent ?? undefined,
        local: this.isLocal,
        saved: structuredClone(saved),
        env: this.env,
      };
      const changes = variablesSchema.safeParse((await prepare.variables?.(context)) ?? {}).data;
      if (!changes) throw new Error("its variables are not names with text or null");
      this.env = layered(this.env, changes, { AGENTD_SESSION: id });
    } catch (error) {
      throw stepError(name, error);
    }
  }

  /** In reverse. One that fails is logged, and the rest still run. */
  async undo(report: (text: string) => void): Promise<void> {
    for (const { name, prepare, saved } of this.#done.splice(0).reverse()) {
      try {
        await prepare.undo?.({ id: this.session.id, saved });
      } catch (error) {
        report(`plugin "${name}" could not undo its set-up: ${messageOf(error)}`);
      }
    }
  }

  async #run(step: Step, origin: Origin | undefined, output: SetupOutput): Promise<void> {
    const { session } = this;
    const { name, prepare } = step;
    session.starting.signal.throwIfAborted();
    let saved: Json;
    try {
      const prepared = preparedSchema.parse(
        (await prepare.setUp?.(this.#contextFor(step, origin, output))) ?? {},
      );
      saved = prepared.saved;
      this.#done.push({ name, prepare, saved });
      const { cwd, details, prepared: others } = session.record;
      session.record = { ...session.record, prepared: [...others, { name, saved }] };
      // A step that left nothing behind is no news, and is stored with the session's variables.
      if (prepared.cwd !== undefined || prepared.details || saved !== null)
        session.update({ cwd: prepared.cwd ?? cwd, details: { ...details, ...prepared.details } });
    } catch (cause) {
      const { code, message, hint, status } = stepError(name, cause);
      const { tail } = output;
      throw new AgentdError(code, message, {
        status,
        cause,
        hint: [hint, tail && `Its last output:\n${tail}`].filter(Boolean).join("\n") || undefined,
      });
    }
    if (this.isLocal && session.record.cwd) this.env = layered(this.env, { PWD: session.record.cwd });
    await this.addVariables(name, prepare, saved);
  }

  #contextFor(
    { name, settings }: Step,
    origin: Origin | undefined,
    output: SetupOutput,
  ): PrepareContext<unknown> {
    const { session } = this;
    const isSame = origin && isDeepStrictEqual(origin.session.record.with[name], session.record.with[name]);
    const earlier = isSame ? origin.session.record.prepared.find((step) => step.name === name) : undefined;
    return {
      id: session.id,
      settings,
      backend: session.record.backend,
      local: this.isLocal,
      cwd: session.record.cwd ?? undefined,
      env: this.env,
      origin: origin && earlier && { kind: origin.kind, saved: structuredClone(earlier.saved) },
      abort: session.starting.signal,
      progress: (text) => session.progress(String(text)),
      output: (text) => output.add(String(text)),
      log: (entry) => session.log(entry),
    };
  }
}
