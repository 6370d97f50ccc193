import { createHash, randomBytes } from "node:crypto";
import { type Logger, type SessionObserver, StateFiles, z } from "agentd/plugin";
import type { Repository } from "./repository.js";
import { scopeSchema } from "./scope.js";

const LEASE = /^([\w-]{1,100})\.[\w-]+$/;
const storedSchema = z.object({ version: z.literal(1), hash: z.string(), scope: scopeSchema });

function hashOf(lease: string): string {
  return createHash("sha256").update(lease).digest("hex");
}

/** One file for each session that holds a lease, with the lease's hash and scope. */
export class Leases {
  readonly #files: StateFiles<z.output<typeof storedSchema>>;

  constructor(
    folder: string,
    private readonly sessions: SessionObserver,
    log: Logger,
  ) {
    this.#files = new StateFiles(folder, storedSchema, log);
  }

  issue(id: string, scope: Repository[]): string {
    this.#sweep();
    const lease = `${id}.${randomBytes(32).toString("base64url")}`;
    this.#files.write(id, { version: 1, hash: hashOf(lease), scope });
    return lease;
  }

  /** Who was given this lease, and for what. Undefined once it is revoked. */
  holderOf(lease: string): { id: string; scope: Repository[] } | undefined {
    const id = LEASE.exec(lease)?.[1];
    if (id === undefined || !this.isLive(id)) return undefined;
    const stored = this.#files.read(id);
    return stored?.hash === hashOf(lease) ? { id, scope: stored.scope } : undefined;
  }

  /** Asked at each use, so that revocation never hangs on an event or on a file's removal. */
  isLive(id: string): boolean {
    const session = this.sessions.get(id);
    if (!session || session.state === "exited") return false;
    return session.parent === null || this.isLive(session.parent);
  }

  revoke(id: string): void {
    this.#files.remove(id);
  }

  /** Removes those of sessions whose end this daemon did not see. */
  #sweep(): void {
    for (const id of this.#files.keys()) if (!this.isLive(id)) this.revoke(id);
  }
}
