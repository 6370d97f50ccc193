import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Client, createClient } from "agentd/client";
import { childrenOf, residentMegabytes, sumOver } from "../frame/process-usage.js";
import { CLI, environmentAt } from "../frame/project.js";
import { isRunning, Scope } from "../frame/scope.js";
import { connect, IDLE_SCRIPT, READY, type Relay, SIZE, whenReady } from "./terminal.js";

let profiling: string[] = [];

export function profileDaemons(folder: string) {
  profiling = ["--cpu-prof", `--cpu-prof-dir=${resolve(folder)}`];
}

/** The built `agentd serve`, with the default settings and a state folder of its own. */
export class Daemon implements Relay {
  readonly client: Client;

  constructor(
    readonly pid: number,
    readonly url: string,
    readonly token: string,
    /** With this environment, the CLI finds the daemon. */
    readonly env: Record<string, string | undefined>,
    /** Ends the daemon with all its sessions. */
    readonly stop: () => Promise<void>,
  ) {
    this.client = createClient({ url, token });
  }

  /** Starts a session that lasts as long as the daemon, and gives its id. */
  async create(script: string, backend = "pty") {
    return (await this.client.sessions.create({ backend, command: ["sh", "-c", script], ...SIZE })).id;
  }

  /** As `create`, for a session that is deleted with `scope`. */
  async session(scope: Scope, script: string, backend?: string) {
    const id = await this.create(script, backend);
    scope.onClose(() => this.client.sessions.delete(id));
    return id;
  }

  dialect(id: string, query = "lossless=1") {
    return {
      url: `${this.url}/v1/sessions/${id}/terminal?${query}`,
      headers: { authorization: `Bearer ${this.token}` },
      encode: (input: string) => Buffer.from(input),
      decode: (message: Buffer, isBinary: boolean) => (isBinary ? message : undefined),
    };
  }

  /** Joins as a viewer, whose first output is the snapshot. */
  view(scope: Scope, id: string, query?: string) {
    return connect(scope, this.dialect(id, query), async () => (await this.client.sessions.screen(id)).text);
  }

  /** Readies a script for a viewer that connects by itself. */
  async prepare(scope: Scope, script: string) {
    return this.dialect(await this.session(scope, script));
  }

  async open(scope: Scope, script: string, backend?: string) {
    return whenReady(this.view(scope, await this.session(scope, script, backend)));
  }
}

async function serve(scope: Scope, home: string, nodeArguments: string[]) {
  const env = { ...environmentAt(home), AGENTD_HOME: join(home, "state") };
  const logPath = join(home, "daemon.log");
  const log = openSync(logPath, "a");
  const child = scope.spawn(process.execPath, [...nodeArguments, CLI, "serve", "--port", "0"], {
    cwd: home,
    env,
    stdio: ["ignore", "pipe", log],
  });
  closeSync(log);
  const exited = once(child, "exit");
  const lastWords = () => readFileSync(logPath, "utf8").slice(-2000);
  await Promise.race([once(child.stdout, "data"), exited]);
  if (!isRunning(child)) throw new Error(`agentd did not start: ${lastWords()}`);

  const read = (name: string) => readFileSync(join(env.AGENTD_HOME, name), "utf8").trim();
  const daemon = new Daemon(child.pid, JSON.parse(read("daemon.json")).url, read("token"), env, async () => {
    if (!isRunning(child) && child.exitCode !== 0) throw new Error(`agentd died: ${lastWords()}`);
    if (isRunning(child)) await daemon.client.stopDaemon({ all: true });
    await exited;
  });
  return daemon;
}

interface Setup {
  nodeArguments?: string[];
  config?: object;
}

export async function startDaemon(scope: Scope, { nodeArguments = [], config }: Setup = {}) {
  const home = scope.folder();
  if (config) writeFileSync(join(home, "agentd.config.json"), JSON.stringify(config));
  const daemon = await serve(scope, home, [...profiling, ...nodeArguments]);
  scope.onClose(() =>
    daemon.stop().catch(async (error) => {
      // Sessions outlive a crash, and only another daemon can find and end them.
      await new Scope().within(async (rescue) => (await serve(rescue, home, [])).stop());
      throw error;
    }),
  );
  return daemon;
}

/** A daemon with one idle session, so that it has a screen and its host is running. */
export async function startIdleDaemon(scope: Scope, setup?: Setup) {
  const daemon = await startDaemon(scope, setup);
  const id = await daemon.create(IDLE_SCRIPT);
  await daemon.client.sessions.wait(id, { text: READY });
  const pids = [daemon.pid, ...childrenOf(daemon.pid)];
  if (pids.length !== 2) throw new Error("the daemon's only child should be its host");
  return { daemon, pids, megabytes: () => sumOver(pids, residentMegabytes) };
}
