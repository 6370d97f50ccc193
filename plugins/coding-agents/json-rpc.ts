import { type DriverContext, type Json, messageOf, z } from "agentd/plugin";

export const rpcIdSchema = z.union([z.string(), z.number()]);
export type RpcId = z.output<typeof rpcIdSchema>;

const errorSchema = z.object({ code: z.number().catch(0), message: z.string(), data: z.json().optional() });
export type RpcError = z.output<typeof errorSchema>;

const lineSchema = z.object({
  id: rpcIdSchema.nullish(),
  method: z.string().optional(),
  params: z.custom<Json>().optional(),
  result: z.custom<Json>().optional(),
  error: errorSchema.nullish(),
});

/** What a peer saves: its next id, and the method of each request that has had no reply. */
export const rpcStateSchema = z.object({ next: z.int(), pending: z.record(z.string(), z.string()) });
export type RpcState = z.output<typeof rpcStateSchema>;

/** A line from the agent. A `result` or an `error` has the method of the request that it replies to. */
export type RpcMessage =
  | { readonly kind: "request"; readonly id: RpcId; readonly method: string; readonly params: Json }
  | { readonly kind: "notification"; readonly method: string; readonly params: Json }
  | { readonly kind: "result"; readonly method: string; readonly result: Json }
  | { readonly kind: "error"; readonly method: string; readonly error: RpcError };

export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;

/**
 * One end of JSON-RPC over a structured session's lines. A request is plain data and not a promise,
 * as its reply may come to a later daemon: keep `save()` in the driver's own.
 */
export class RpcPeer {
  private next: number;
  private readonly pending: Map<string, string>;

  constructor(
    private readonly context: Pick<DriverContext, "write" | "report" | "log">,
    saved: RpcState | undefined,
    /** Members of every line sent. Some agents' dialect has no `jsonrpc`. */
    private readonly envelope: Readonly<Record<string, Json>> = { jsonrpc: "2.0" },
  ) {
    this.next = saved?.next ?? 1;
    this.pending = new Map(Object.entries(saved?.pending ?? {}));
  }

  request(method: string, params: Json): void {
    const id = this.next++;
    this.pending.set(String(id), method);
    // Stored before it is sent, so that no daemon gets a reply that it does not expect.
    this.context.report();
    this.write({ id, method, params });
  }

  notify(method: string, params?: Json): void {
    this.write(params === undefined ? { method } : { method, params });
  }

  respond(id: RpcId, result: Json): void {
    this.write({ id, result });
  }

  refuse(id: RpcId, code: number, message: string): void {
    this.write({ id, error: { code, message } });
  }

  /** Whether a request for `method` has had no reply yet. */
  awaits(method: string): boolean {
    return [...this.pending.values()].includes(method);
  }

  /** Undefined for a line that is no JSON-RPC, or that replies to nothing that was asked. */
  read(line: Json): RpcMessage | undefined {
    const { data } = lineSchema.safeParse(line);
    if (!data) return undefined;
    const { id, method, params = null, result, error } = data;
    if (method !== undefined)
      return id === undefined || id === null
        ? { kind: "notification", method, params }
        : { kind: "request", id, method, params };
    const asked = this.pending.get(String(id));
    if (asked === undefined || (result === undefined && !error)) return undefined;
    this.pending.delete(String(id));
    return error
      ? { kind: "error", method: asked, error }
      : { kind: "result", method: asked, result: result ?? null };
  }

  save(): RpcState {
    return { next: this.next, pending: Object.fromEntries(this.pending) };
  }

  private write(members: Record<string, Json>): void {
    // A write fails only once the session has ended or the daemon stops, and the core deals with both.
    this.context
      .write(JSON.stringify({ ...this.envelope, ...members }))
      .catch((error) => this.context.log.warn(`could not write to the agent: ${messageOf(error)}`));
  }
}
