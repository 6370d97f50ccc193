import { Duplex, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { z } from "agentd/plugin";
import type Dockerode from "dockerode";
import { clientOptions, findAddress } from "./address.js";
import { engineError, Refusal } from "./engine-error.js";

/** The minor version of the Engine API that this was written to. */
const API_MINOR = 44;
const CALL_MS = 15_000;
/** Below the core's limit on a probe, so that a silent engine is reported with its fix. */
const GREETING_MS = 10_000;
const SUCCESS = { 200: true, 201: true, 204: true, 304: true };

const minorSchema = z.string().transform((version) => Number(version.split(".")[1]));
const versionSchema = z.object({
  Version: z.string(),
  ApiVersion: minorSchema,
  MinAPIVersion: minorSchema.default(0),
  Components: z.array(z.object({ Name: z.string() })).nullish(),
});

/** A method and a path, with its query already escaped. */
export type Route = `${"GET" | "POST" | "DELETE"} /${string}`;

interface Request {
  readonly body?: object;
  /** Takes the place of the usual time limit. */
  readonly signal?: AbortSignal;
}

/** What answered at an address. */
export interface Identity {
  readonly address: string;
  readonly product: "Docker" | "Podman";
  readonly version: string;
}

interface Client {
  readonly address: string;
  readonly modem: Dockerode["modem"];
  readonly prefix: string;
}

/**
 * Requests to the engine, by dockerode's transport. Its own methods are passed over: `createContainer`
 * copies the variables into the URL, and `attach` types its options into the container.
 */
export class Engine {
  #connection: Promise<Client & Identity> | undefined;

  constructor(private readonly host: string | undefined) {}

  /** Looks for the engine afresh, as it may have been installed or replaced since the last look. */
  greet(): Promise<Identity> {
    this.#connection = undefined;
    return this.#connect();
  }

  identity(): Promise<Identity> {
    return this.#connect();
  }

  async bytes(route: Route, request: Request = {}): Promise<Buffer> {
    return read(await this.#connect(), route, request);
  }

  async json<T>(route: Route, schema: z.ZodType<T>, request?: Request): Promise<T> {
    return parse(route, schema, await this.bytes(route, request));
  }

  /** An answer that goes on until the engine ends it, or `signal` does. */
  async stream(route: Route, signal: AbortSignal): Promise<Readable> {
    return dial(await this.#connect(), route, { signal }, false);
  }

  /** A connection that the engine gives over to a process's input and output. */
  async hijack(route: Route, body?: object): Promise<Duplex> {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), CALL_MS);
    try {
      const socket = await dial(await this.#connect(), route, { body, signal: late.signal }, true);
      // Its holder sees it close, and then asks the engine what became of the process.
      if (socket instanceof Duplex) return socket.on("error", () => socket.destroy());
      socket.destroy();
      throw new Error("the engine did not upgrade the connection; a proxy before it must pass `Upgrade` on");
    } finally {
      clearTimeout(timer);
    }
  }

  #connect(): Promise<Client & Identity> {
    this.#connection ??= connect(this.host).catch((error: unknown) => {
      this.#connection = undefined;
      throw error;
    });
    return this.#connection;
  }
}

async function connect(host: string | undefined): Promise<Client & Identity> {
  const address = findAddress(host, process.env);
  const { default: Dockerode } = await import("dockerode");
  const { modem } = new Dockerode(clientOptions(address, process.env));
  const signal = AbortSignal.timeout(GREETING_MS);
  const answer = await read({ address, modem, prefix: "" }, "GET /version", { signal });
  const { Version, ApiVersion, MinAPIVersion, Components } = parse("GET /version", versionSchema, answer);
  return {
    address,
    modem,
    prefix: `/v1.${Math.max(MinAPIVersion, Math.min(ApiVersion, API_MINOR))}`,
    product: Components?.some(({ Name }) => Name.startsWith("Podman")) ? "Podman" : "Docker",
    version: Version,
  };
}

function dial(client: Client, route: Route, { body, signal }: Request, hijack: boolean): Promise<Readable> {
  const [method, path] = route.split(" ");
  const options = {
    method,
    path: client.prefix + path,
    // With `_query` set, nothing of the body is added to the URL.
    options: { _query: {}, _body: body ?? {} },
    // With no body at all the request is chunked, and its last chunk would be read as input.
    file: hijack && !body ? Buffer.alloc(0) : undefined,
    // A pooled connection to an engine that has since restarted would fail a sound request.
    headers: { Connection: "close" },
    hijack,
    isStream: true,
    statusCodes: SUCCESS,
    abortSignal: signal,
  };
  return new Promise((resolve, reject) =>
    client.modem.dial(options, (error, answer) =>
      answer instanceof Readable ? resolve(answer) : reject(engineError(client.address, error)),
    ),
  );
}

async function read(client: Client, route: Route, { body, signal }: Request): Promise<Buffer> {
  const answer = await dial(client, route, { body, signal: signal ?? AbortSignal.timeout(CALL_MS) }, false);
  return buffer(answer).catch((error: unknown) => {
    throw engineError(client.address, error);
  });
}

/** The error quotes nothing of the answer, which may hold a container's variables. */
function parse<T>(route: Route, schema: z.ZodType<T>, answer: Buffer): T {
  try {
    return schema.parse(JSON.parse(answer.toString()));
  } catch {
    throw new Refusal(502, `the answer to ${route} is not that of a Docker engine`);
  }
}
