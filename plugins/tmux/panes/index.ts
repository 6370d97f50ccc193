import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf, type PaneRequest, type Panes, type SetupContext } from "agentd/plugin";
import type { Installation } from "../installation.js";
import { type Address, addressSchema, placeOf, placeSchema } from "./place.js";
import { Teams } from "./teams.js";
import { UserServer } from "./user-server.js";

/** To be told that a pane has closed would take a hook or a client in the user's server, so agentd looks. */
const LOOK_EVERY_MS = 1000;

interface Watch {
  readonly teams: Teams;
  /** The opens and looks under way. */
  pending: number;
}

/** Shows sessions beside their leader, in the user's own tmux. */
export class TmuxPanes implements Panes {
  readonly locate = placeOf;
  /** The servers that have teammates. */
  readonly #watches = new Map<string, Watch>();
  /** Which those are, for the next daemon. */
  readonly #file: string;
  /** Runs only while there is a server to watch. */
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: SetupContext<unknown>,
    private readonly tmux: Installation,
  ) {
    this.#file = join(context.stateDir, "pane-servers.json");
    for (const address of this.#load()) this.#watch(address);
    context.sessions.subscribe(({ type, session_id }) =>
      type === "session.exited" ? this.#look(({ teams }) => teams.sessions.has(session_id ?? "")) : undefined,
    );
    context.onClose(() => {
      clearInterval(this.#timer);
      return this.#look(() => true);
    });
  }

  async open(request: PaneRequest): Promise<void> {
    const { socket, pid, pane } = placeSchema.parse(request.beside);
    const watch = this.#watch({ socket, pid });
    this.#save();
    watch.pending++;
    try {
      await watch.teams.open(request, pane);
    } finally {
      watch.pending--;
    }
  }

  #watch(address: Address): Watch {
    const key = `${address.socket},${address.pid}`;
    // A session that is not known here may be another daemon's.
    const hasEnded = (id: string): boolean => this.context.sessions.get(id)?.state === "exited";
    const watch = this.#watches.get(key) ?? {
      teams: new Teams(new UserServer(address, this.tmux), hasEnded),
      pending: 0,
    };
    this.#watches.set(key, watch);
    this.#timer ??= setInterval(() => this.#look(({ pending }) => pending === 0), LOOK_EVERY_MS).unref();
    return watch;
  }

  async #look(isWanted: (watch: Watch) => boolean): Promise<void> {
    const looks = [...this.#watches].map(async ([key, watch]) => {
      if (!isWanted(watch)) return;
      watch.pending++;
      const isNeeded = await watch.teams.tidy().catch((err: unknown) => {
        this.context.log.debug({ err, server: key }, "teammates' panes could not be tidied");
        return watch.teams.sessions.size > 0;
      });
      if (--watch.pending > 0 || isNeeded) return;
      this.#watches.delete(key);
      this.#save();
      if (this.#watches.size > 0) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
    });
    await Promise.all(looks);
  }

  #load(): Address[] {
    try {
      return addressSchema.array().parse(JSON.parse(readFileSync(this.#file, "utf8")));
    } catch (err) {
      if (errnoOf(err) !== "ENOENT") this.context.log.warn({ err }, "earlier panes will not be rebalanced");
      return [];
    }
  }

  #save(): void {
    const addresses = [...this.#watches.values()].map(({ teams }) => teams.server.address);
    try {
      writeFileSync(this.#file, JSON.stringify(addresses), { mode: 0o600 });
    } catch (err) {
      this.context.log.warn({ err }, "the next daemon will not rebalance these panes");
    }
  }
}
