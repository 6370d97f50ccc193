import { posix } from "node:path";
import { AgentdError, messageOf } from "agentd/plugin";
import { checkContainer } from "./allow-list.js";
import { type Container, containerOf, inspectContainer } from "./container-state.js";
import type { Services } from "./docker-process.js";
import { createExec } from "./exec.js";
import { ANNOUNCER, ExecProcess } from "./exec-process.js";
import type { Handle } from "./handle.js";
import { type Order, pairsOf } from "./order.js";

/** In place of Ctrl-P, which the engine would hold back. JSON cannot carry a byte that nobody types. */
const DETACH_KEYS = "ctrl-^,ctrl-@,ctrl-_,ctrl-@,ctrl-],ctrl-@,ctrl-_,ctrl-]";

/** Opens a terminal in the running container with this name or id. */
export async function startExec(services: Services, order: Order, named: string): Promise<ExecProcess> {
  const { engine } = services;
  const { launch, options, wanted } = order;
  if (launch.network || Object.keys(launch.limits).length > 0) {
    throw new AgentdError("capability_missing", "a running container keeps its own limits and network", {
      hint: 'Leave them out, or leave out "container" to get a new one.',
    });
  }
  const container = await inspectContainer(engine, named);
  // By the name that the engine gives, as `named` may be the start of any container's id.
  checkContainer(options, container?.Name ?? named);
  if (!container?.State.Running || container.State.Paused) {
    const state = container ? `is ${container.State.Status}` : "does not exist";
    throw new AgentdError("invalid_request", `the container ${named} ${state}`, {
      hint: "`docker ps` lists those that are running.",
    });
  }

  return openTerminal(services, order, container, wanted.user ?? options.user ?? "", launch.cwd);
}

/** Opens a terminal beside a session: in its container, as its user, in the folder that it began in. */
export async function startCompanion(services: Services, order: Order, parent: Handle): Promise<ExecProcess> {
  const container = await containerOf(services.engine, parent);
  if (!container?.State.Running || container.State.Paused) {
    const state = container ? `is ${container.State.Status}` : "is gone";
    throw new AgentdError("session_not_running", `the container of session ${parent.session} ${state}`);
  }
  // A session's own container has its user and folder for defaults, and its `cwd` may be a path outside.
  if (parent.kind === "container") return openTerminal(services, order, container, "", undefined);
  return openTerminal(services, order, container, parent.user, order.launch.cwd);
}

/** A start that fails leaves nothing running, or else a note for the next daemon. */
async function openTerminal(
  services: Services,
  order: Order,
  container: Container,
  user: string,
  cwd: string | undefined,
): Promise<ExecProcess> {
  const { engine, notes } = services;
  const { launch } = order;
  const isTerminal = launch.stdio === "terminal";
  const exec = await createExec(engine, container.Id, {
    Cmd: [...ANNOUNCER, ...launch.command],
    // An exec inherits the container's variables, and must never pass for its session or hold its token.
    Env: pairsOf({ AGENTD_TOKEN: "", ...launch.env, AGENTD_SESSION: launch.id }),
    WorkingDir: cwd && posix.resolve("/", container.Config.WorkingDir, cwd),
    User: user,
    Tty: isTerminal,
    ConsoleSize: isTerminal ? [launch.rows, launch.cols] : undefined,
    AttachStdin: true,
    DetachKeys: DETACH_KEYS,
  });
  const { address } = await engine.identity();
  const place = { session: launch.id, engine: address, container: container.Id };
  const handle = { version: 1, kind: "exec", ...place, exec, user, leader: null } as const;
  const process = new ExecProcess(services, handle, container, isTerminal);
  try {
    await process.start(launch.command[0] ?? "", launch);
    return process;
  } catch (error) {
    process.letGo();
    await process.stop().then(
      () => notes.remove(launch.id),
      (cause: unknown) => order.warn(`it may be running: ${messageOf(cause)}`),
    );
    throw error;
  }
}
