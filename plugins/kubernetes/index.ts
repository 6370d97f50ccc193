import { definePlugin } from "agentd/plugin";
import { KubernetesBackend } from "./backend.js";
import { optionsSchema, withPathsFrom } from "./options.js";

export default definePlugin({
  name: "kubernetes",
  apiVersion: 1,
  options: optionsSchema,
  capabilities: ({ enforcesNetworkPolicy }) => ({
    terminal_streaming: true,
    interactive: true,
    health_check: true,
    resource_limits: true,
    // Every cluster accepts a NetworkPolicy, and none says whether it enforces it.
    network_policy: enforcesNetworkPolicy,
    persistence: true,
    exit_status: true,
  }),
  setup: (context) => ({
    backend: new KubernetesBackend({
      ...context,
      options: withPathsFrom(context.configDir, context.options),
    }),
  }),
});
