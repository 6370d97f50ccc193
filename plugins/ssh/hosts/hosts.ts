import { AgentdError, type Availability, isAgentdError, messageOf, shellLine, within } from "agentd/plugin";
import { type Address, folderOf, type Handle } from "../handle.js";
import { type HostOptions, type Options, UNLISTED_HOST } from "../options.js";
import { dial, type Login } from "../transport/dial.js";
import { Pool } from "../transport/pool.js";
import { destinationOf } from "./destination.js";
import { SshConfig } from "./ssh-config.js";

/** Less than the core gives a probe, so that the answer can name the host. */
const CHECK_MS = 8000;

const textOf = ({ user, hostname, port }: Address): string => `${user}@${hostname} port ${port}`;

/** One host, as the hosts route shows it. `reachable` is null if it was not tried. */
export interface HostReport {
  readonly name: string;
  readonly source: "agentd" | "ssh_config";
  readonly reachable: boolean | null;
  readonly reason?: string;
  readonly hint?: string;
  readonly connections: number;
  readonly channels: number;
}

/** The hosts that sessions may name, each with its pool. The ssh config is read afresh at each use. */
export class Hosts {
  /** By name and then address, as a name can be pointed elsewhere while its sessions run. */
  readonly #pools = new Map<string, Map<string, Pool>>();
  readonly #listed: readonly string[];
  #isClosed = false;

  constructor(private readonly options: Options) {
    this.#listed = [...new Set([...Object.keys(options.hosts), options.defaultHost ?? []].flat())];
  }

  names(): string[] {
    const { names } = new SshConfig(this.options.sshFolder);
    return [...new Set([...this.#listed, ...names])];
  }

  /** The host that a request means. It cannot be any address, or a caller could aim the user's keys anywhere. */
  choose(wanted: string | undefined): string {
    const name =
      wanted ?? this.options.defaultHost ?? (this.#listed.length === 1 ? this.#listed[0] : undefined);
    const names = this.names();
    if (name !== undefined && names.includes(name)) return name;
    throw new AgentdError(
      "invalid_request",
      name ? `no host is named "${name}"` : "the session names no host",
      {
        hint:
          names.length > 0
            ? `Set the session's option "host" to one of: ${names.join(", ")}.`
            : `Add one to the plugin's "hosts" option, or to ${this.options.sshFolder}/config.`,
      },
    );
  }

  optionsOf(name: string): HostOptions {
    return this.options.hosts[name] ?? UNLISTED_HOST;
  }

  /** Where a name leads now. */
  addressOf(name: string): Address {
    const { hostname, port, user } = destinationOf(name, this.options);
    return { hostname, port, user };
  }

  /** It connects only while the name leads to `address`: another machine would say that a session is gone. */
  poolOf(name: string, address: Address): Pool {
    const { options } = this;
    const wanted = textOf(address);
    const connect = async (closing: AbortSignal): Promise<Login> => {
      const to = destinationOf(name, options);
      if (textOf(to) === wanted) return dial(to, options, closing);
      throw new AgentdError(
        "backend_unavailable",
        `"${name}" now leads to ${textOf(to)}, but the session is at ${wanted}`,
        { hint: "Point the name back, and give the other machine a name of its own." },
      );
    };
    const pools = this.#pools.get(name) ?? new Map<string, Pool>();
    const pool = pools.get(wanted) ?? new Pool(connect, options);
    this.#pools.set(name, pools.set(wanted, pool));
    if (this.#isClosed) pool.close();
    return pool;
  }

  /** How a person reaches a session without agentd, which takes tmux. */
  attachCommand(handle: Handle, hasTmux: boolean): string | undefined {
    if (!hasTmux) return undefined;
    const { hostname, port, user, identityFile, jump } = this.optionsOf(handle.host);
    const flags = Object.entries({ "-p": port, "-l": user, "-i": identityFile, "-J": jump }).flatMap(
      ([flag, value]) => (value === undefined ? [] : [flag, `${value}`]),
    );
    const attach = shellLine([handle.tmux, "-S", `${folderOf(handle)}/socket`, "attach"]);
    return shellLine(["ssh", "-t", ...flags, hostname ?? handle.host, attach]);
  }

  /** Logs in, unless a connection is open. */
  async check(name: string): Promise<HostReport> {
    try {
      await within(CHECK_MS, this.poolOf(name, this.addressOf(name)).reach(), () => {
        throw new AgentdError("backend_unavailable", `"${name}" gave no answer within ${CHECK_MS / 1000} s`, {
          hint: "Check that the host is up, and that the network reaches it.",
        });
      });
      return this.#reportOf(name, true);
    } catch (error) {
      return {
        ...this.#reportOf(name, false),
        reason: messageOf(error),
        hint: isAgentdError(error) ? error.hint : undefined,
      };
    }
  }

  /** Only agentd's own config asks for a host to be contacted: the ssh config may list hundreds. */
  report(): Promise<HostReport[]> {
    return Promise.all(
      this.names().map((name) =>
        this.#listed.includes(name) ? this.check(name) : this.#reportOf(name, null),
      ),
    );
  }

  /** Available while any host may answer, so that one that is down holds up no other. */
  async probe(): Promise<Availability> {
    if (this.#listed.length === 0 || this.#hasUnlisted())
      return { available: true, detail: "hosts from the ssh config" };
    const checks = this.#listed.map((name) => this.check(name));
    const reached = await Promise.any(
      checks.map(async (check) => ((await check).reachable ? check : Promise.reject())),
    ).catch(() => undefined);
    if (reached) return { available: true, detail: `${reached.name} is reachable` };
    const failures = await Promise.all(checks);
    return {
      available: false,
      reason: failures.map(({ reason }) => reason).join("; "),
      hint: failures[0]?.hint,
    };
  }

  close(): void {
    this.#isClosed = true;
    for (const pools of this.#pools.values()) for (const pool of pools.values()) pool.close();
  }

  #hasUnlisted(): boolean {
    try {
      return this.names().length > this.#listed.length;
    } catch {
      // The check of each listed host meets the same fault in the ssh config, and reports it.
      return false;
    }
  }

  #reportOf(name: string, reachable: boolean | null): HostReport {
    const source = this.#listed.includes(name) ? "agentd" : "ssh_config";
    const pools = [...(this.#pools.get(name)?.values() ?? [])];
    const total = (of: keyof Pool["load"]): number => pools.reduce((sum, { load }) => sum + load[of], 0);
    return { name, source, reachable, connections: total("connections"), channels: total("channels") };
  }
}
