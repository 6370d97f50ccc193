import { AgentdError, messageOf, z } from "agentd/plugin";
import { ContainerProcess } from "./container-process.js";
import { containerSpec } from "./container-spec.js";
import { inspectContainer, removeContainer } from "./container-state.js";
import type { Services } from "./docker-process.js";
import { Refusal } from "./engine-error.js";
import type { Order } from "./order.js";

export const LABELS = { owner: "agentd.owner", session: "agentd.session" };

/** The name of a session's own container. */
export const nameOf = (session: string): string => `agentd-${session}`;

const createdSchema = z.object({ Id: z.string(), Warnings: z.array(z.string()).nullish() });

/** Creates and starts a session's container. A start that fails leaves none behind. */
export async function startContainer(
  services: Services,
  order: Order,
  owner: string,
): Promise<ContainerProcess> {
  const { engine, notes, sink } = services;
  const { id: session, cols, rows, abort } = order.launch;
  const spec = await containerSpec(engine, order, sink.progress);
  const { address } = await engine.identity();
  const name = nameOf(session);
  const body = { ...spec, Labels: { [LABELS.owner]: owner, [LABELS.session]: session } };
  abort.throwIfAborted();

  let id: string | undefined;
  let process: ContainerProcess | undefined;
  try {
    const created = await engine.json(`POST /containers/create?name=${name}`, createdSchema, { body });
    id = created.Id;
    for (const warning of created.Warnings ?? []) order.warn(warning);
    const container = await inspectContainer(engine, id);
    if (!container) throw new Error("its container was removed before it could start");
    notes.write(session, { version: 1, kind: "container", cols, rows, isInStep: true });
    const handle = { version: 1, kind: "container", session, engine: address, container: id } as const;
    process = new ContainerProcess(services, handle, container, 0);
    abort.throwIfAborted();
    await process.start({ cols, rows });
    return process;
  } catch (cause) {
    process?.letGo();
    notes.remove(session);
    if (id) {
      await removeContainer(engine, id).catch((error: unknown) =>
        order.warn(`${name} is left until the daemon next starts: ${messageOf(error)}`),
      );
    }
    if (!(cause instanceof Refusal && cause.status === 400)) throw cause;
    throw new AgentdError("invalid_request", `the engine refused the container: ${cause.message}`, { cause });
  }
}
