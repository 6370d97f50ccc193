import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { inject, injectable } from "tsyringe";
import type { Settings } from "../../config/schema.js";
import { errnoOf } from "../api/errors.js";
import type { Logger } from "../plugin/plugin.js";
import { Events } from "../store/events.js";
import { Idempotency } from "../store/idempotency.js";
import type { Archive } from "../terminal/recording/archive.js";
import { Terminals } from "../terminal/terminals.js";
import type { Session } from "./session.js";
import { Sessions } from "./sessions.js";

const DAY_MS = 86_400_000;
const SWEEP_MS = 5000;
const SWEEPS_PER_TIDY = 120;

const endOf = ({ record }: Session): number => Date.parse(record.ended_at ?? "");

function nothingIfGone(error: unknown): [] {
  if (errnoOf(error) === "ENOENT") return [];
  throw error;
}

/** A file can go while its folder is read, as a checkpoint is written in the background. The others still count. */
async function entriesOf(folder: string): Promise<{ name: string; size: number; changedAt: number }[]> {
  const names = await readdir(folder).catch(nothingIfGone);
  const entries = names.map((name) =>
    stat(join(folder, name)).then(({ size, mtimeMs }) => [{ name, size, changedAt: mtimeMs }], nothingIfGone),
  );
  return (await Promise.all(entries)).flat();
}

/** Keeps the state folder within its age, size and count. Ended sessions go first, oldest first. */
@injectable()
export class Retention {
  /** Ended sessions by id, in the order of their ends, with the bytes of their folders. */
  readonly #ended = new Map<string, { readonly session: Session; readonly bytes: number }>();
  #endedBytes = 0;
  /** Those that have ended since the last sweep. */
  #unmeasured: Session[] = [];
  /** What live sessions had recorded, and how much had happened by then. */
  #live = { bytes: 0, asOf: -1 };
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
    this.#unmeasured = this.sessions.list({ state: ["exited"] }).sort((a, b) => endOf(a) - endOf(b));
    this.events.subscribe(({ type, session_id: id }) => {
      if (id && type === "session.deleted") this.#drop(id);
      const ended = id && type === "session.exited" && this.sessions.byId(id);
      if (ended) this.#unmeasured.push(ended);
    });
    this.#keepSweeping();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.#sweeping;
  }

  #keepSweeping(): void {
    this.#sweeping = this.#sweep()
      .catch((err: unknown) => this.log.warn({ err }, "old sessions could not be expired"))
      .then(() => {
        if (!this.#isClosed) this.#timer = setTimeout(() => this.#keepSweeping(), SWEEP_MS);
      });
  }

  async #sweep(): Promise<void> {
    const { days, size, sessions: most } = this.settings.retention;
    const cutoff = Date.now() - days * DAY_MS;
    await this.#measureEnded();
    this.#measureLive();
    const isOverSize = (): boolean => this.#live.bytes + this.#endedBytes > size;
    for (const { session } of this.#ended.values()) {
      if (this.#isClosed || (endOf(session) >= cutoff && this.#ended.size <= most && !isOverSize())) break;
      this.#drop(session.id);
      await this.sessions.forget(session);
    }
    if (isOverSize()) {
      const archives = this.#liveArchives;
      for (const archive of archives) archive.trim(size / archives.length);
      this.#live.asOf = -1;
    }
    if (this.#sweeps++ % SWEEPS_PER_TIDY === 0) await this.#tidy(cutoff);
  }

  get #liveArchives(): Archive[] {
    return this.sessions.live.filter(({ link }) => link).map(({ terminal }) => terminal.archive);
  }

  /** A recording grows only with output or an event, so idle sessions are not looked at. */
  #measureLive(): void {
    const asOf = this.terminals.outputBytes + this.events.lastId;
    if (asOf === this.#live.asOf) return;
    this.#live = { bytes: this.#liveArchives.reduce((sum, { recording }) => sum + recording.bytes, 0), asOf };
  }

  async #measureEnded(): Promise<void> {
    for (const session of this.#unmeasured.splice(0)) {
      const files = await entriesOf(this.terminals.folderOf(session.id)).catch((err: unknown) => {
        this.log.warn({ err, session: session.id }, "an ended session's files could not be measured");
        return [];
      });
      if (!this.sessions.byId(session.id)) continue;
      const bytes = files.reduce((sum, { size }) => sum + size, 0);
      this.#ended.set(session.id, { session, bytes });
      this.#endedBytes += bytes;
    }
  }

  #drop(id: string): void {
    this.#endedBytes -= this.#ended.get(id)?.bytes ?? 0;
    this.#ended.delete(id);
  }

  /** What belongs to no session: old events and keys, and folders whose record a crash or a lost store took. */
  async #tidy(cutoff: number): Promise<void> {
    this.events.expire(new Date(cutoff));
    this.idempotency.expire();
    for (const { name, changedAt } of await entriesOf(this.terminals.folder)) {
      if (changedAt < cutoff && !this.sessions.byId(name))
        await rm(this.terminals.folderOf(name), { recursive: true });
    }
  }
}
