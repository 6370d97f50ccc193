import type { Container } from "./container.js";
import { ApiError } from "./protocol.js";

export const IMAGE = "node:22";

/** What the stand-in holds. A test may read and change it. */
export class EngineState {
  readonly containers = new Set<Container>();
  readonly images = new Set([IMAGE]);
  /** The images that can be pulled. Each function runs in mid-download, and may wait or throw. */
  readonly registry = new Map<string, (clientLeft: Promise<void>) => unknown>();
  readonly requests: string[] = [];
  /** While true, a proxy in front has lost its way to the engine, and answers 404 itself. */
  isUnrouted = false;
  readonly info = {
    NCPU: 4,
    MemoryLimit: true,
    CpuCfsQuota: true,
    PidsLimit: true,
    SecurityOptions: ["name=seccomp,profile=builtin"],
  };

  constructor(readonly root: string) {}

  container(idOrName: string) {
    const all = [...this.containers];
    const found = all.find(({ name }) => name === idOrName) ?? all.find(({ id }) => id.startsWith(idOrName));
    if (!found) throw new ApiError(404, `No such container: ${idOrName}`);
    return found;
  }

  image(name: string) {
    if (!this.images.has(/[:@][^/]*$/.test(name) ? name : `${name}:latest`))
      throw new ApiError(404, `No such image: ${name}`);
    return { Config: { Env: [`PATH=${process.env.PATH}`] } };
  }
}
