import { definePlugin } from "agentd/plugin";
import { PtyBackend } from "./backend.js";
import { optionsSchema } from "./options.js";
import { routesOf } from "./routes.js";
import { statsStream } from "./stats-stream.js";

export default definePlugin({
  name: "pty",
  apiVersion: 1,
  options: optionsSchema,
  capabilities: {
    terminal_streaming: true,
    interactive: true,
    health_check: true,
    persistence: true,
    exit_status: true,
    pipes: true,
  },
  setup(context) {
    const backend = new PtyBackend(context);
    return { backend, routes: routesOf(backend), streams: { "/sessions/:id/stats": statsStream(backend) } };
  },
});
