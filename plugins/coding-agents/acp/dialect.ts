import type { AgentAction, Usage } from "agentd/plugin";
import type { Tokens } from "./protocol.js";
import { actionOf, type Tool } from "./tool.js";

/** Where agents differ in how they read the protocol. */
export interface Dialect {
  actionOf(tool: Tool, cwd: string | undefined): AgentAction;
  usageOf(tokens: Tokens): Partial<Usage>;
  /** What a person does about "authentication required". */
  readonly login: string;
}

export const PLAIN_DIALECT: Dialect = {
  actionOf,
  // Some count cached and reasoning tokens within input and output, and some beside them. The total tells.
  usageOf({ totalTokens, inputTokens, outputTokens, ...parts }) {
    const cached = (parts.cachedReadTokens ?? 0) + (parts.cachedWriteTokens ?? 0);
    const thoughts = parts.thoughtTokens ?? 0;
    const beside = totalTokens - inputTokens - outputTokens;
    const input = inputTokens + (beside === cached || beside === cached + thoughts ? cached : 0);
    const output = outputTokens + (totalTokens - input - outputTokens === thoughts ? thoughts : 0);
    return { input_tokens: input, output_tokens: output };
  },
  login: "Log in with the agent's own program, or give the session its API key.",
};
