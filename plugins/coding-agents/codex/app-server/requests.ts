import { type AgentAction, type Json, z } from "agentd/plugin";
import { unwrapped } from "../commands.js";
import { patchAction } from "../tools.js";
import type { OpenRequest, State } from "./state.js";

/** A request for permission, or a question that has no place in agentd and is turned down at once. */
export type Asked = Omit<OpenRequest, "rpcId"> | { readonly notice: string; readonly result: Json };

const ONCE = { allow: { decision: "accept" }, deny: { decision: "decline" } };
const DECLINED = { action: "decline", content: null };

const inThread = z.object({ threadId: z.string() });
const commandSchema = inThread.extend({
  kind: z.string().default("command"),
  command: z.string().nullish(),
  cwd: z.string().nullish(),
  networkApprovalContext: z.object({ host: z.string(), protocol: z.string() }).nullish(),
});
const patchSchema = inThread.extend({ itemId: z.string(), grantRoot: z.string().nullish() });
const permissionsSchema = inThread.extend({ permissions: z.json() });
const questionsSchema = z.object({ questions: z.array(z.object({ id: z.string(), question: z.string() })) });
const elicitationSchema = inThread.extend({
  serverName: z.string(),
  message: z.string(),
  _meta: z.unknown(),
});
const toolApprovalSchema = z.object({
  codex_approval_kind: z.literal("mcp_tool_call"),
  tool_name: z.string().default("tool"),
  tool_params: z.json().optional(),
});

function commandAction(request: z.output<typeof commandSchema>): AgentAction {
  const { kind, command = null, cwd, networkApprovalContext: network = null } = request;
  // Neither access to a host nor input for a running program is told by the command.
  if (network) return { kind: "tool", name: "network_access", input: { ...network, command } };
  if (kind !== "command" || !command) return { kind: "tool", name: kind, input: command };
  return { kind: "shell", command: unwrapped(command), cwd: cwd ?? undefined };
}

function elicitation({ threadId, serverName, message, _meta }: z.output<typeof elicitationSchema>): Asked {
  const tool = toolApprovalSchema.safeParse(_meta).data;
  if (!tool) return { notice: `declined a question from ${serverName}: ${message}`, result: DECLINED };
  const name = `mcp__${serverName}__${tool.tool_name}`;
  const allow = { action: "accept", content: null };
  return { threadId, action: { kind: "tool", name, input: tool.tool_params }, allow, deny: DECLINED };
}

function questions({ questions }: z.output<typeof questionsSchema>): Asked {
  const answers = ["Nobody can answer here. If you need an answer, end your turn with the question."];
  return {
    notice: `told Codex to ask in its reply: ${questions.map(({ question }) => question).join(" ")}`,
    result: { answers: Object.fromEntries(questions.map(({ id }) => [id, { answers }])) },
  };
}

/** What a request from the server asks. Undefined for one that agentd cannot serve. */
export function askedBy(method: string, params: Json, patches: State["patches"]): Asked | undefined {
  const read = <T>(schema: z.ZodType<T>, asked: (request: T) => Asked) => {
    const { success, data } = schema.safeParse(params);
    return success ? asked(data) : undefined;
  };
  switch (method) {
    case "item/commandExecution/requestApproval":
      return read(commandSchema, (request) => ({
        threadId: request.threadId,
        action: commandAction(request),
        ...ONCE,
      }));
    case "item/fileChange/requestApproval":
      return read(patchSchema, ({ threadId, itemId, grantRoot }) => ({
        threadId,
        action: grantRoot
          ? { kind: "tool", name: "write_access", input: grantRoot }
          : (patches[itemId] ?? patchAction([])),
        ...ONCE,
      }));
    case "item/permissions/requestApproval":
      return read(permissionsSchema, ({ threadId, permissions }) => ({
        threadId,
        action: { kind: "tool", name: "request_permissions", input: permissions },
        allow: { permissions, scope: "turn" },
        deny: { permissions: {}, scope: "turn" },
      }));
    case "mcpServer/elicitation/request":
      return read(elicitationSchema, elicitation);
    case "item/tool/requestUserInput":
      return read(questionsSchema, questions);
    default:
      return undefined;
  }
}
