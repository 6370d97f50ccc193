import { definePlugin } from "agentd/plugin";
import { claude } from "./claude/index.js";
import { codex } from "./codex/index.js";
import { type BuiltIns, customAgent } from "./custom/index.js";
import { gemini } from "./gemini/index.js";
import { optionsSchema } from "./options.js";

const BUILT_IN: BuiltIns = { claude, codex, gemini };

export default definePlugin({
  name: "coding-agents",
  apiVersion: 1,
  options: optionsSchema,
  setup({ options }) {
    const declared = options.agents.map((agent) => [agent.name, customAgent(agent, BUILT_IN)] as const);
    return { agents: { ...BUILT_IN, ...Object.fromEntries(declared) } };
  },
});
