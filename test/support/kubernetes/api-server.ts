import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import { type WebSocket, WebSocketServer } from "ws";
import { admit, authorise, Failure } from "./admission.js";
import type { Node } from "./node.js";
import type { Store } from "./store.js";
import { attach, exec, fail, finish, greet } from "./streams.js";

export const TOKEN = "stand-in-token";

const PATH = /^\/(?:api|apis\/([^/]+))\/v1\/namespaces\/([^/]+)\/([^/]+)(?:\/([^/]+)(?:\/([^/]+))?)?$/;
const VERBS = { POST: "create", PATCH: "patch", DELETE: "delete", PUT: "update" };
const PROTOCOLS = ["v5.channel.k8s.io", "v4.channel.k8s.io"];

/** The REST API, watches and streams of one namespace. */
export class ApiServer {
  /** Each authorised request, as `verb resource`. */
  readonly requests: string[] = [];
  /** As an audit log would have them. */
  readonly urls: string[] = [];
  readonly watches = new Set<ServerResponse>();
  /** A request with this `verb resource` is refused. */
  forbidden: string | undefined;
  /** The next creations get these answers, in order. */
  readonly refusals: Failure[] = [];
  /** While true, a proxy in front has lost its way to the server, and answers 404 itself. */
  isUnrouted = false;
  /** While false, new streams wait in `dials`. */
  reachesNode = true;
  readonly dials: { subresource: string; stream: WebSocket }[] = [];
  readonly sockets = new WebSocketServer({
    noServer: true,
    handleProtocols: (offered) => PROTOCOLS.find((protocol) => offered.has(protocol)) ?? false,
  });

  constructor(
    private readonly store: Store,
    private readonly node: Node,
  ) {}

  /** The server reports success when a kubelet's stream merely closes. */
  loseKubeletStreams() {
    for (const stream of this.sockets.clients) finish(stream, 0);
  }

  failDials() {
    for (const { stream } of this.dials.splice(0)) fail(stream, "error dialing backend: i/o timeout");
  }

  async respond(request: IncomingMessage, response: ServerResponse) {
    const send = (code, body) =>
      response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (this.isUnrouted) return response.writeHead(404).end("404 page not found");
    try {
      const { verb, resource, name, subresource, query } = this.#parse(request);
      if (verb === "watch") return this.#watch(query, response);
      if (subresource === "log") return response.end(this.#log(name, Number(query.get("tailLines"))));
      if (subresource) throw new Failure(400, "Upgrade request required");
      if (verb === "create") return send(201, this.#create(resource, await bodyOf(request, "json")));
      if (verb === "list") {
        const items = [...this.store.objects.pods.values()].filter(selectorOf(query));
        return send(200, {
          kind: "PodList",
          metadata: { resourceVersion: String(this.store.version) },
          items,
        });
      }
      const pod = this.store.get(resource, name);
      if (verb === "patch") this.#patch(pod, await bodyOf(request, "json-patch+json"));
      if (verb === "delete") void this.node.delete(pod);
      send(200, pod);
    } catch (error) {
      send(
        error instanceof Failure ? error.code : 500,
        error instanceof Failure ? error : { message: `${error}` },
      );
    }
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer) {
    try {
      const { name, subresource, query } = this.#parse(request, "create");
      const wanted = query.get("container");
      if (!this.store.get("pods", name).spec.containers.some((container) => container.name === wanted))
        throw new Failure(400, `container ${wanted} is not valid for pod ${name}`);
      // The server upgrades first, and only then dials the kubelet.
      this.sockets.handleUpgrade(request, socket, head, (stream) => {
        greet(stream);
        const container = this.node.containers.get(name);
        if (!this.reachesNode) this.dials.push({ subresource, stream });
        else if (!container?.isRunning) fail(stream, `container not found ("${wanted}")`);
        else (subresource === "exec" ? exec : attach)(stream, container, query);
      });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const head = `HTTP/1.1 ${error.code} ${STATUS_CODES[error.code]}\r\ncontent-type: application/json`;
      socket.end(`${head}\r\nconnection: close\r\n\r\n${JSON.stringify(error)}`);
    }
  }

  #parse(request: IncomingMessage, ...furtherVerbs: string[]) {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) throw new Failure(401, "Unauthorized");
    this.urls.push(request.url);
    const { pathname, searchParams: query } = new URL(request.url, "http://localhost");
    const [, group = "", namespace, resource, name, subresource] = PATH.exec(pathname) ?? [];
    if (!resource) throw new Failure(404, "the server could not find the requested resource");
    const verb = VERBS[request.method] ?? (name ? "get" : query.get("watch") === "true" ? "watch" : "list");
    const target = subresource ? `${resource}/${subresource}` : resource;
    for (const needed of [verb, ...furtherVerbs]) {
      authorise(needed, group, target, namespace);
      if (this.forbidden === `${needed} ${target}`) throw new Failure(403, `${target} is forbidden`);
      this.requests.push(`${needed} ${target}`);
    }
    return { verb, resource, name, subresource, query };
  }

  #create(resource: string, object) {
    admit(object);
    if (this.refusals.length > 0) throw this.refusals.shift();
    if (resource !== "pods") return this.store.create(resource, object);
    const created = structuredClone(
      this.store.create(resource, Object.assign(object, { status: { phase: "Pending" } })),
    );
    this.node.schedule(object);
    return created;
  }

  /** Of a pod's spec, little but its scheduling gates may change, and those only by removal. */
  #patch(pod, operations) {
    const gates = [...(pod.spec.schedulingGates ?? [])];
    for (const { op, path, value } of operations) {
      const [, index, field] = /^\/spec\/schedulingGates\/(\d+)(\/name)?$/.exec(path) ?? [];
      const isSound = op === "test" ? field && gates[index]?.name === value : op === "remove" && !field;
      if (!gates[index] || !isSound)
        throw new Failure(422, "the server rejected our request due to an error in our request");
      if (op === "remove") gates.splice(Number(index), 1);
    }
    pod.spec.schedulingGates = gates.length > 0 ? gates : undefined;
    this.node.schedule(pod);
  }

  /** As containerd keeps it: whole lines, without their carriage returns. */
  #log(name: string, tailLines: number) {
    this.store.get("pods", name);
    const text = Buffer.concat(this.node.containers.get(name)?.log ?? [])
      .toString()
      .replaceAll("\r\n", "\n");
    return text
      .split(/(?<=\n)/)
      .slice(-tailLines)
      .join("");
  }

  #watch(query: URLSearchParams, response: ServerResponse) {
    const since = Number(query.get("resourceVersion"));
    const line = (event) => `${JSON.stringify(event)}\n`;
    response.writeHead(200, { "content-type": "application/json" }).flushHeaders();
    // The refusal comes inside a response that has already succeeded.
    if (since < this.store.oldest)
      return response.end(
        line({ type: "ERROR", object: new Failure(410, `too old resource version: ${since}`) }),
      );
    const send = (event) => selectorOf(query)(event.object) && response.write(line(event));
    for (const event of this.store.history)
      if (Number(event.object.metadata.resourceVersion) > since) send(event);
    if (query.get("allowWatchBookmarks") === "true")
      response.write(
        line({ type: "BOOKMARK", object: { metadata: { resourceVersion: String(this.store.version) } } }),
      );
    this.store.on("event", send);
    this.watches.add(response);
    return response.on("close", () => {
      this.store.off("event", send);
      this.watches.delete(response);
    });
  }
}

function selectorOf(query: URLSearchParams) {
  const terms =
    query
      .get("labelSelector")
      ?.split(",")
      .map((term) => term.split("=")) ?? [];
  return ({ metadata }) => terms.every(([label, value]) => metadata.labels?.[label] === value);
}

function bodyOf(request: IncomingMessage, type: string) {
  if (request.headers["content-type"] !== `application/${type}`)
    throw new Failure(415, "the body of the request was in an unknown format");
  return json(request);
}
