import { type AgentEvent, z } from "agentd/plugin";
import { type RpcId, type RpcPeer, rpcIdSchema } from "../json-rpc.js";
import { REQUEST_CANCELLED } from "./protocol.js";

const openSchema = z.object({ id: rpcIdSchema, allow: z.string().nullable(), reject: z.string().nullable() });
export const permissionsSchema = z.array(openSchema);
type Open = z.output<typeof openSchema>;

/** The permission requests that an agent waits on. Only options that hold once are ever chosen. */
export class Permissions {
  private readonly open: Map<string, Open>;

  constructor(
    private readonly rpc: RpcPeer,
    saved: readonly Open[] = [],
  ) {
    this.open = new Map(saved.map((request) => [String(request.id), request]));
  }

  add(id: RpcId, options: readonly { optionId: string; kind: string }[]): void {
    const option = (wanted: string) => options.find(({ kind }) => kind === wanted)?.optionId ?? null;
    this.open.set(String(id), { id, allow: option("allow_once"), reject: option("reject_once") });
  }

  answer(key: string, allow: boolean): AgentEvent[] {
    const request = this.take(key);
    if (!request) return [];
    const optionId = (allow ? request.allow : null) ?? request.reject;
    this.rpc.respond(request.id, {
      outcome: optionId === null ? { outcome: "cancelled" } : { outcome: "selected", optionId },
    });
    return allow && request.allow === null
      ? [{ type: "error", text: "The agent offers no way to allow this only once, so it was refused." }]
      : [];
  }

  /** The agent has taken a request back. */
  withdraw(id: RpcId): AgentEvent[] {
    if (!this.take(String(id))) return [];
    this.rpc.refuse(id, REQUEST_CANCELLED, "Request cancelled");
    return [{ type: "permission_end", id: String(id) }];
  }

  cancelAll(): AgentEvent[] {
    const requests = this.save();
    this.open.clear();
    for (const { id } of requests) this.rpc.respond(id, { outcome: { outcome: "cancelled" } });
    return requests.map(({ id }) => ({ type: "permission_end", id: String(id) }));
  }

  save(): Open[] {
    return [...this.open.values()];
  }

  private take(key: string): Open | undefined {
    const request = this.open.get(key);
    this.open.delete(key);
    return request;
  }
}
