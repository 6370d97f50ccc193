import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { z } from "agentd/plugin";
import { type Api, type Call, REQUEST_MS, Refusal } from "./api.js";
import { Backoff } from "./backoff.js";
import { OWNER_LABEL } from "./labels.js";
import { CONTAINER, type Pod, podSchema } from "./pod.js";

const WATCH_SECONDS = 240;
const RETRIES = 6;

const versioned = z.object({ metadata: z.object({ resourceVersion: z.string() }) });
const podListSchema = versioned.extend({ items: z.array(podSchema) });
const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["ADDED", "MODIFIED", "DELETED"]), object: podSchema }),
  z.object({ type: z.literal("BOOKMARK"), object: versioned }),
  z.object({ type: z.literal("ERROR"), object: z.object({ code: z.int(), message: z.string() }) }),
]);

export type PodEvent = Exclude<z.output<typeof eventSchema>, { type: "ERROR" }>;

/** What agentd does in its namespace. The shipped Role grants exactly this, with attach and exec. */
export class Cluster {
  constructor(
    readonly api: Api,
    readonly owner: string,
  ) {}

  pathOf(resource: string, group = "api/v1"): string {
    return `/${group}/namespaces/${this.api.target.namespace}/${resource}`;
  }

  async createPod(pod: object, unwanted: AbortSignal): Promise<Pod> {
    return podSchema.parse(await this.#create(this.pathOf("pods"), pod, unwanted));
  }

  async createSecret(secret: object, unwanted: AbortSignal): Promise<void> {
    await this.#create(this.pathOf("secrets"), secret, unwanted);
  }

  async createNetworkPolicy(policy: object, unwanted: AbortSignal): Promise<void> {
    await this.#create(this.pathOf("networkpolicies", "apis/networking.k8s.io/v1"), policy, unwanted);
  }

  /** Removes one scheduling gate, and leaves those that others set. */
  async ungate({ metadata, spec }: Pod, gate: string, unwanted: AbortSignal): Promise<void> {
    const path = `/spec/schedulingGates/${spec.schedulingGates.findIndex(({ name }) => name === gate)}`;
    const body = [
      { op: "test", path: `${path}/name`, value: gate },
      { op: "remove", path },
    ];
    await this.#change(this.pathOf(`pods/${metadata.name}`), { method: "PATCH", body }, unwanted);
  }

  async readPod(name: string): Promise<Pod | undefined> {
    return podSchema.optional().parse(await unlessMissing(this.api.call(this.pathOf(`pods/${name}`))));
  }

  /** What the pod owns goes with it. */
  async deletePod(name: string): Promise<void> {
    await unlessMissing(this.api.call(this.pathOf(`pods/${name}`), { method: "DELETE" }));
  }

  async readLog(name: string, lines: number): Promise<Buffer> {
    const query = { container: CONTAINER, tailLines: String(lines), limitBytes: String(1024 * 1024) };
    return buffer(await this.api.open(this.pathOf(`pods/${name}/log`), { query }));
  }

  async listPods(signal?: AbortSignal): Promise<z.output<typeof podListSchema>> {
    return podListSchema.parse(await this.api.call(this.pathOf("pods"), { query: this.#ownPods, signal }));
  }

  /** Ends when the server ends it. Throws a 410 refusal if `resourceVersion` is too old. */
  async *watchPods(resourceVersion: string, signal: AbortSignal): AsyncGenerator<PodEvent> {
    const query = {
      ...this.#ownPods,
      watch: "true",
      resourceVersion,
      allowWatchBookmarks: "true",
      timeoutSeconds: String(WATCH_SECONDS),
    };
    // A watch that outlasts the server's own limit is on a dead link.
    const overdue = new AbortController();
    const timer = setTimeout(() => overdue.abort(), WATCH_SECONDS * 1000 + REQUEST_MS);
    try {
      const call = { query, signal: AbortSignal.any([signal, overdue.signal]) };
      for await (const line of linesOf(await this.api.open(this.pathOf("pods"), call))) {
        const event = eventSchema.parse(JSON.parse(line));
        if (event.type === "ERROR") throw new Refusal(event.object.code, event.object.message);
        yield event;
      }
    } finally {
      clearTimeout(timer);
    }
  }

  get #ownPods(): Record<string, string> {
    return { labelSelector: `${OWNER_LABEL}=${this.owner}` };
  }

  /** Strictly, so that a misspelt field in a template is an error, and not a setting that is quietly left out. */
  #create(path: string, body: object, unwanted: AbortSignal): Promise<unknown> {
    return this.#change(path, { method: "POST", query: { fieldValidation: "Strict" }, body }, unwanted);
  }

  async #change(path: string, call: Call, unwanted: AbortSignal): Promise<unknown> {
    const backoff = new Backoff();
    for (let retries = 0; ; retries++) {
      try {
        return await this.api.call(path, { ...call, unwanted });
      } catch (error) {
        if (retries === RETRIES || !isPassing(error)) throw error;
      }
      await backoff.pause(unwanted);
    }
  }
}

/** Nothing was stored: the server is busy, or two creations raced to update a quota. AlreadyExists is a 409 too. */
function isPassing(error: unknown): boolean {
  return error instanceof Refusal && (error.httpStatus === 429 || error.reason === "Conflict");
}

/** Unlike readline, it destroys the stream when the reader leaves early. */
async function* linesOf(stream: Readable): AsyncGenerator<string> {
  let rest = "";
  for await (const text of stream.setEncoding("utf8")) {
    const lines = `${rest}${text}`.split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
}

/** A proxy that has lost its way to the server answers 404 too, and that says nothing of a pod. */
async function unlessMissing(call: Promise<unknown>): Promise<unknown> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof Refusal && error.reason === "NotFound") return undefined;
    throw error;
  }
}
