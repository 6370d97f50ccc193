import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { inject, injectable } from "tsyringe";
import type { Settings } from "../../config/schema.js";
import { errnoOf } from "../api/errors.js";
import type { Logger } from "../plugin/plugin.js";
import { Events } from "../store/events.js";
import { Idempotency } from "../store/idempotency.js";
import { Terminals } from "../terminal/terminals.js";
import type { Session } from "./session.js";
import { Sessions } from "./sessions.js";

const DAY_MS = 86_400_000;
const SWEEP_MS = 5000;
const SWEEPS_PER_TIDY = 120;

async function entriesOf(folder: string): Promise<{ name: string; size: number; changedAt: number }[]> {
  try {
    const names = await readdir(folder);
    const stats = await Promise.all(
      names.map(async (name) => ({ name, stats: await stat(join(folder, name)) })),
    );
    return stats.map(({ name, stats }) => ({ name, size: stats.size, changedAt: stats.mtimeMs }));
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return [];
    throw error;
  }
}

/** Keeps the state folder within its age, size and count. Ended sessions go first, oldest first. */
@injectable()
export class Retention {
  readonly #sizes = new WeakMap<Session, number>();
  #timer: NodeJS.Timeout | undefined;
  #sweeping: Promise<void> | undefined;
  #sweeps = 0;
  #isClosed = false;

  constructor(
    @inject(Sessions) private readonly sessions: Sessions,
    @inject(Terminals) private readonly terminals: Terminals,
    @inject(Events) private readonly events: Events,
    @inject(Idempotency) private readonly idempotency: Idempotency,
    @inject("settings") private readonly settings: Settings,
    @inject("log") private readonly log: Logger,
  ) {}

  begin(): void {
    this.#sweeping = this.#sweep()
      .catch((err: unknown) => this.log.warn({ err }, "old sessions could not be expired"))
      .then(() => {
        if (!this.#isClosed) this.#timer = setTimeout(() => this.begin(), SWEEP_MS);
      });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.#sweeping;
  }

  async #sweep(): Promise<void> {
    const { days, size, sessions: most } = this.settings.retention;
    const cutoff = Date.now() - days * DAY_MS;
    const endedAt = ({ record }: Session): number => Date.parse(record.ended_at ?? "");
    const ended = this.sessions.list({ state: ["exited"] }).sort((a, b) => endedAt(a) - endedAt(b));
    const live = this.sessions.live.filter(({ link }) => link).map(({ terminal }) => terminal.archive);

    let total = live.reduce((sum, { recording }) => sum + recording.bytes, 0);
    for (const session of ended) total += await this.#sizeOf(session);
    for (const [index, session] of ended.entries()) {
      if (this.#isClosed || (endedAt(session) >= cutoff && total <= size && ended.length - index <= most))
        break;
      total -= await this.#sizeOf(session);
      await this.sessions.forget(session);
    }
    if (total > size) for (const archive of live) archive.trim(size / live.length);
    if (this.#sweeps++ % SWEEPS_PER_TIDY === 0) await this.#tidy(cutoff);
  }

  async #sizeOf(session: Session): Promise<number> {
    let size = this.#sizes.get(session);
    if (size === undefined) {
      size = (await entriesOf(this.terminals.folderOf(session.id))).reduce(
        (sum, entry) => sum + entry.size,
        0,
      );
      this.#sizes.set(session, size);
    }
    return size;
  }

  /** What belongs to no session: old events and keys, and folders whose record a crash or a lost store took. */
  async #tidy(cutoff: number): Promise<void> {
    this.events.expire(new Date(cutoff));
    this.idempotency.expire();
    for (const { name, changedAt } of await entriesOf(this.terminals.folder)) {
      if (changedAt < cutoff && !this.sessions.find(name))
        await rm(this.terminals.folderOf(name), { recursive: true });
    }
  }
}
