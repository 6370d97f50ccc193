import { setTimeout as sleep } from "node:timers/promises";
import { AgentdError, KEYBOARD_SIGNALS, type Launch, type Logger, messageOf } from "agentd/plugin";
import type { Handle } from "../handle.js";
import type { Ledger, Mark } from "../ledger.js";
import type { Pool } from "../transport/pool.js";
import { retry } from "../transport/retry.js";
import { runScript } from "../transport/script.js";
import { preparation, withdrawal } from "./launch-scripts.js";
import {
  type Family,
  familyIn,
  listing,
  type RemoteProcess,
  signalling,
  signallingJob,
} from "./process-table.js";
import { clearing, isUsableTmux } from "./tmux-scripts.js";

/** The signals that end a session, and how long each is given to work. */
// biome-ignore format: a table
const STEPS = [["SIGTERM", 2000], ["SIGHUP", 1000], ["SIGKILL", 1000], ["SIGKILL", 1000]] as const;
const FIRST_POLL_MS = 50;
/** It ignores SIGTERM, and takes a hang-up as the cue to save its history and leave. */
const INTERACTIVE_SHELL = /^-?(\S*\/)?(a|ba|da|fi|k|z|c|tc)?sh( --?[\w-]+)*$/;

/** What one session has on its host: a folder, and processes. */
export class Site {
  constructor(
    readonly handle: Handle,
    readonly pool: Pool,
    private readonly ledger: Ledger,
    private readonly log: Logger,
  ) {}

  /** Leaves the launch in the session's folder for the keeper, or throws why it cannot work on this host. */
  async prepare(launch: Launch): Promise<{ hasTmux: boolean }> {
    const { host } = this.handle;
    const script = preparation(this.handle, launch);
    this.ledger.write(this.handle.session, this.handle);
    const answer = (await runScript(this.pool, script)).trim();
    if (answer === "no ps") {
      throw new AgentdError(
        "backend_unavailable",
        `"${host}" has no working ps, which it takes to stop a session`,
        {
          hint: "Install ps there; on Linux its package is procps.",
        },
      );
    }
    if (answer === "no folder") {
      throw new AgentdError("folder_not_found", `folder "${launch.cwd}" cannot be entered on "${host}"`, {
        hint: "Create it there, or give another as cwd (--cwd).",
      });
    }
    if (answer === "no program") {
      throw new AgentdError(
        "program_not_found",
        `program "${launch.command[0]}" was not found on "${host}"`,
        {
          hint: "Install it there, or give its full path: the PATH is that of a command over ssh, not a login's.",
        },
      );
    }
    return { hasTmux: isUsableTmux(answer) };
  }

  family(): Promise<Family> {
    return this.#familyAfter("", []);
  }

  /** Keyboard signals go to the foreground job, as from a keyboard, and others to the program. */
  async signal(signal: NodeJS.Signals): Promise<void> {
    const { program, members } = await this.family();
    if (!program) throw new AgentdError("session_not_running", "the session's program is not running");
    const isForJob = KEYBOARD_SIGNALS.has(signal);
    await runScript(
      this.pool,
      isForJob ? signallingJob(signal, program, members) : signalling(signal, [program]),
    );
  }

  /** Ends the program and its children, ever more forcefully. */
  async endProcesses(): Promise<void> {
    let { members } = await this.family();
    for (const [signal, patienceMs] of STEPS) {
      if (members.length === 0) return;
      const shells =
        signal === "SIGTERM" ? members.filter(({ command }) => INTERACTIVE_SHELL.test(command)) : [];
      const sends = [
        signalling("SIGHUP", shells),
        signalling(signal, members),
        signalling("SIGCONT", members),
      ];
      ({ members } = await this.#familyAfter(sends.join("\n"), members));
      const deadline = performance.now() + patienceMs;
      for (let pause = FIRST_POLL_MS; members.length > 0 && performance.now() < deadline; pause *= 2) {
        await sleep(Math.min(pause, deadline - performance.now()));
        ({ members } = await this.#familyAfter("", members));
      }
    }
  }

  /** Removes all trace of the session. */
  async clear(): Promise<void> {
    await runScript(this.pool, clearing(this.handle));
    this.ledger.remove(this.handle.session);
  }

  /** Clears it for good. It resolves after one attempt; if that fails, more follow until the host answers. */
  async abandon(mark: Mark): Promise<void> {
    const { handle, pool, log } = this;
    const { session } = handle;
    try {
      this.ledger.write(session, { ...handle, mark });
    } catch (err) {
      log.warn({ err, session }, "a session could not be marked for removal");
    }
    const attempt = async (): Promise<void> => {
      if (mark === "failed") {
        await runScript(pool, withdrawal(handle));
        await this.endProcesses();
      }
      await this.clear();
    };
    await new Promise<void>((tried) => {
      const failed = (error: unknown): void => {
        log.debug({ session, reason: messageOf(error) }, "a session is still to be cleared from its host");
        tried();
      };
      void retry(attempt, () => !pool.isClosed, failed).then(tried);
    });
  }

  async #familyAfter(script: string, earlier: readonly RemoteProcess[]): Promise<Family> {
    return familyIn(await runScript(this.pool, `${script}\n${listing(this.handle)}`), this.handle, earlier);
  }
}
