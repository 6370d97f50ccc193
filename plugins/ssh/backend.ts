import type { Availability, Backend, Found, Json, Launch, Logger, Sink } from "agentd/plugin";
import { type Handle, parseHandle } from "./handle.js";
import type { Hosts } from "./hosts/hosts.js";
import type { Ledger, Mark } from "./ledger.js";
import { sessionOptionsSchema } from "./options.js";
import { Site } from "./remote/site.js";
import { DirectLink } from "./session/direct-link.js";
import { SshProcess } from "./session/process.js";
import { TmuxLink } from "./session/tmux-link.js";

/** Runs programs on other machines: in tmux where the host has it, else on the connection's own terminal. */
export class SshBackend implements Backend<SshProcess> {
  readonly sessionOptions = sessionOptionsSchema;
  readonly answersQueries = true;
  readonly opensCompanions = true;

  constructor(
    private readonly hosts: Hosts,
    private readonly ledger: Ledger,
    private readonly log: Logger,
  ) {}

  probe(): Promise<Availability> {
    return this.hosts.probe();
  }

  async list(): Promise<Found[]> {
    return this.ledger
      .values()
      .flatMap(({ mark, ...handle }) => (mark ? [] : { id: handle.session, handle }));
  }

  async start(launch: Launch, sink: Sink): Promise<SshProcess> {
    const site = this.#siteOf(this.#handleFor(launch));
    sink.progress(`connecting to ${site.handle.host}`);
    await site.pool.reach();
    launch.abort.throwIfAborted();

    let mark: Mark = "idle";
    try {
      const { hasTmux } = await site.prepare(launch);
      launch.abort.throwIfAborted();
      const link = hasTmux ? new TmuxLink(site, sink) : new DirectLink(site, sink);
      mark = "failed";
      await site.pool.watch(link.start(launch));
      return new SshProcess(site, link, this.hosts.attachCommand(site.handle, hasTmux));
    } catch (error) {
      // The program may be running though the start has failed, and the caller may well start it again.
      await site.abandon(mark);
      throw error;
    }
  }

  async recover(stored: Json, sink: Sink): Promise<SshProcess | undefined> {
    const site = this.#siteOf(parseHandle(stored));
    const link = new TmuxLink(site, sink);
    if (await site.pool.watch(link.attach()))
      return new SshProcess(site, link, this.hosts.attachCommand(site.handle, true));
    await site.endProcesses();
    await site.clear();
    return undefined;
  }

  /** Goes on with what the last daemon could not clear from its hosts. */
  async sweep(): Promise<void> {
    await Promise.all(
      this.ledger.values().map(({ mark, ...handle }) => mark && this.#siteOf(handle).abandon(mark)),
    );
  }

  /** A companion takes its parent's host and user, and is otherwise a session like any other. */
  #handleFor({ id: session, parent, options }: Launch): Handle {
    if (parent !== undefined) return { ...parseHandle(parent), session };
    const host = this.hosts.choose(sessionOptionsSchema.parse(options ?? {}).host);
    const { tmux, folder } = this.hosts.optionsOf(host);
    return { version: 1, session, host, address: this.hosts.addressOf(host), folder, tmux: tmux || "" };
  }

  #siteOf(handle: Handle): Site {
    return new Site(handle, this.hosts.poolOf(handle.host, handle.address), this.ledger, this.log);
  }
}
