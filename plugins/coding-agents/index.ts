import { type Agent, definePlugin } from "agentd/plugin";
import { claude } from "./claude/index.js";
import { codex } from "./codex/index.js";
import { optionsSchema } from "./options.js";

const BUILT_IN: Readonly<Record<string, Agent>> = { claude, codex };

export default definePlugin({
  name: "coding-agents",
  apiVersion: 1,
  options: optionsSchema,
  setup: () => ({ agents: BUILT_IN }),
});
