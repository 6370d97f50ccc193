import { type Agent, definePlugin } from "agentd/plugin";
import { optionsSchema } from "./options.js";

const BUILT_IN: Readonly<Record<string, Agent>> = {};

export default definePlugin({
  name: "coding-agents",
  apiVersion: 1,
  options: optionsSchema,
  setup: () => ({ agents: BUILT_IN }),
});
