import { AgentdError } from "../../api/errors.js";
import type { Client, CreateSession, SessionInfo } from "../../client/index.js";
import { jsonValuesOf } from "../arguments.js";
import { DetachKey } from "../attach/detach-key.js";
import { terminalSize } from "../attach/raw-terminal.js";
import { view } from "../attach/view.js";
import { caller } from "../caller.js";
import { referTo } from "../exit-status.js";
import { note, print, printJson } from "../output.js";
import { connectOrStart } from "../start-daemon.js";

interface RunOptions
  extends Pick<
    CreateSession,
    | "backend"
    | "name"
    | "cwd"
    | "env"
    | "cols"
    | "rows"
    | "network"
    | "audience"
    | "agent"
    | "mode"
    | "prompt"
    | "pane"
  > {
  level?: CreateSession["security_level"];
  detach?: boolean;
  json?: boolean;
  label?: Record<string, string>;
  option?: Record<string, string>;
  maxLifetime?: number;
  idleTimeout?: number;
  memory?: string;
  cpus?: number;
  pids?: number;
  detachKey: string;
}

const PROGRESS_MS = 250;

function requestOf(command: string[], options: RunOptions): CreateSession {
  const { name, cwd, env, network, memory, cpus, pids, option, agent, mode, prompt, pane } = options;
  const words = command.length > 0 ? command : undefined;
  const size = terminalSize();
  return {
    name,
    backend: options.backend,
    ...(agent === undefined ? { command: words } : { agent, args: words }),
    mode,
    prompt,
    pane,
    cwd,
    env,
    caller: caller(),
    labels: options.label,
    cols: options.cols ?? size?.cols,
    rows: options.rows ?? size?.rows,
    limits: { memory, cpus, pids },
    network,
    audience: options.audience,
    security_level: options.level,
    max_lifetime_s: options.maxLifetime,
    idle_timeout_s: options.idleTimeout,
    options: jsonValuesOf(option),
  };
}

/** Shows a slow start's progress, and throws if the start then fails. */
async function untilStarted(client: Client, created: SessionInfo): Promise<SessionInfo> {
  let session = created;
  for (let shown: string | undefined; session.state === "starting"; ) {
    const progress = session.reason ?? "starting";
    if (progress !== shown) note(progress);
    shown = progress;
    ({ session } = await client.sessions.wait(session.id, { exit: true, timeout_ms: PROGRESS_MS }));
  }
  const { exit, reason } = session;
  if (created !== session && reason && exit?.code === null && exit.signal === null)
    throw new AgentdError("backend_unavailable", reason);
  return session;
}

export function run(command: string[], options: RunOptions): Promise<number> {
  const backend = options.backend ?? (process.env.AGENTD_BACKEND?.trim() || undefined);
  return start({ ...requestOf(command, options), backend }, options);
}

export function resume(earlier: string, options: RunOptions): Promise<number> {
  return start({ ...requestOf([], options), resume: earlier }, options);
}

async function start(asked: CreateSession, options: RunOptions): Promise<number> {
  const detachKey = new DetachKey(options.detachKey);
  const staysDetached = options.detach || options.json || options.pane;
  const request = { ...asked, hold_output: !staysDetached };
  const client = await connectOrStart();
  const session = await untilStarted(client, await client.sessions.create(request));

  if (!staysDetached && session.capabilities.terminal_streaming)
    return view(client, session, { detachKey, isNew: true });
  if (!staysDetached) {
    const name = referTo(session);
    note(
      `backend "${session.backend}" cannot stream a terminal, so the session stays detached. Use: agentd screen ${name}`,
    );
  }
  for (const warning of session.warnings) note(`warning: ${warning}`);
  if (options.json) printJson(session);
  else print(session.id);
  return 0;
}
