import { type Exit, type Health, z } from "agentd/plugin";
import type { Engine } from "./engine.js";
import { Refusal, tolerate } from "./engine-error.js";
import type { Handle } from "./handle.js";

const MIB = 1024 * 1024;
const LONGEST_DETAIL = 500;
/** The engine may close a connection a moment before it records the exit. */
const EXIT_LAG_MS = 1000;

const containerSchema = z.object({
  Id: z.string(),
  Name: z.string().transform((name) => name.replace(/^\//, "")),
  Config: z.object({ Image: z.string(), Tty: z.boolean(), WorkingDir: z.string().default("") }),
  HostConfig: z.object({
    Memory: z.number().nullish(),
    NanoCpus: z.number().nullish(),
    PidsLimit: z.number().nullish(),
    LogConfig: z.object({ Type: z.string() }).nullish(),
  }),
  State: z.object({
    Status: z.string(),
    Running: z.boolean(),
    Paused: z.boolean(),
    OOMKilled: z.boolean(),
    ExitCode: z.number(),
    Health: z
      .object({ Status: z.string(), Log: z.array(z.object({ Output: z.string() })).nullish() })
      .nullish(),
  }),
});

/** What the engine says of a container. */
export type Container = z.output<typeof containerSchema>;

/** Undefined if the engine says that it has no such container. A proxy's own 404 says nothing of it. */
export function inspectContainer(engine: Engine, idOrName: string): Promise<Container | undefined> {
  return engine.json(`GET /containers/${idOrName}/json`, containerSchema).catch((error: unknown) => {
    if (error instanceof Refusal && error.status === 404 && /no such container/i.test(error.message))
      return undefined;
    throw error;
  });
}

/** A session's container, or undefined if it is surely gone. That another engine lacks it says nothing. */
export async function containerOf(engine: Engine, handle: Handle): Promise<Container | undefined> {
  const container = await inspectContainer(engine, handle.container);
  const { address } = await engine.identity();
  if (container || address === handle.engine) return container;
  throw new Error(`its container is on ${handle.engine}, and the backend now uses ${address}`);
}

/** Gives a container that may be ending the time to be known as ended. */
export async function awaitExit(engine: Engine, id: string): Promise<void> {
  const signal = AbortSignal.timeout(EXIT_LAG_MS);
  await engine
    .bytes(`POST /containers/${id}/wait`, { signal })
    .catch((error: unknown) => signal.aborted || tolerate(404)(error));
}

/** 409 means that its removal is already under way. */
export async function removeContainer(engine: Engine, idOrName: string): Promise<void> {
  await engine.bytes(`DELETE /containers/${idOrName}?force=1&v=1`).catch(tolerate(404, 409));
}

/** How a container that is not running came to an end. */
export function exitOf(container: Container | undefined): Exit {
  if (!container) return { code: null, signal: null, reason: "its container was removed" };
  const { Status, ExitCode: code, OOMKilled } = container.State;
  if (Status === "created") return { code: null, signal: null, reason: "its container was never started" };
  // The flag is also set when only a child was killed, which the program may have got over.
  if (!OOMKilled || code === 0) return { code, signal: null };
  const { Memory } = container.HostConfig;
  const limit = Memory ? `; its limit is ${Math.round(Memory / MIB)} MiB` : "";
  return { code, signal: null, reason: `out of memory${limit}` };
}

/** By the container's own check, where it has one. */
export function healthOf(container: Container | undefined): Health {
  if (!container?.State.Running) return { status: "unhealthy", detail: "the container has stopped" };
  const { Paused, Health } = container.State;
  if (Paused) return { status: "unhealthy", detail: "the container is paused" };
  const status = Health?.Status;
  if (status !== "healthy" && status !== "unhealthy" && status !== "starting")
    return { status: "healthy", detail: "the container is running, and has no health check" };
  return { status, detail: Health?.Log?.at(-1)?.Output.trim().slice(0, LONGEST_DETAIL) || undefined };
}
