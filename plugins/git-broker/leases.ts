import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { errnoOf, type SessionObserver, z } from "agentd/plugin";
import { replaceFile } from "./replace-file.js";
import type { Repository } from "./repository.js";
import { scopeSchema } from "./scope.js";

const LEASE = /^([\w-]{1,100})\.[\w-]+$/;
const storedSchema = z.object({ version: z.literal(1), hash: z.string(), scope: scopeSchema });

function hashOf(lease: string): string {
  return createHash("sha256").update(lease).digest("hex");
}

/** One file for each session that holds a lease, with the lease's hash and scope. */
export class Leases {
  constructor(
    private readonly folder: string,
    private readonly sessions: SessionObserver,
  ) {}

  issue(id: string, scope: readonly Repository[]): string {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.#sweep();
    const lease = `${id}.${randomBytes(32).toString("base64url")}`;
    replaceFile(this.#fileOf(id), JSON.stringify({ version: 1, hash: hashOf(lease), scope }), 0o600);
    return lease;
  }

  /** Who was given this lease, and for what. Undefined once it is revoked. */
  holderOf(lease: string): { id: string; scope: Repository[] } | undefined {
    const id = LEASE.exec(lease)?.[1];
    if (id === undefined || !this.isLive(id)) return undefined;
    try {
      const { hash, scope } = storedSchema.parse(JSON.parse(readFileSync(this.#fileOf(id), "utf8")));
      return hash === hashOf(lease) ? { id, scope } : undefined;
    } catch (cause) {
      if (errnoOf(cause) === "ENOENT") return undefined;
      throw new Error("the record of this session's lease cannot be read; start a new session", { cause });
    }
  }

  /** Asked at each use, so that revocation never hangs on an event or on a file's removal. */
  isLive(id: string): boolean {
    const session = this.sessions.get(id);
    if (!session || session.state === "exited") return false;
    return session.parent === null || this.isLive(session.parent);
  }

  revoke(id: string): void {
    rmSync(this.#fileOf(id), { force: true });
  }

  /** Removes those of sessions whose end this daemon did not see. */
  #sweep(): void {
    for (const name of readdirSync(this.folder))
      if (!this.isLive(basename(name, ".json"))) rmSync(join(this.folder, name), { force: true });
  }

  #fileOf(id: string): string {
    return join(this.folder, `${id}.json`);
  }
}
