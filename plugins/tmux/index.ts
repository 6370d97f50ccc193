import { definePlugin } from "agentd/plugin";
import { TmuxBackend } from "./backend.js";
import { Installation } from "./installation.js";
import { notificationStream } from "./notification-stream.js";
import { optionsSchema } from "./options.js";
import { TmuxPanes } from "./panes/index.js";
import { routesOf } from "./routes.js";

export default definePlugin({
  name: "tmux",
  apiVersion: 1,
  options: optionsSchema,
  capabilities: {
    terminal_streaming: true,
    interactive: true,
    health_check: true,
    persistence: true,
    exit_status: true,
  },
  setup(context) {
    const tmux = new Installation(context);
    const backend = new TmuxBackend(context, tmux);
    return {
      backend,
      panes: new TmuxPanes(context, tmux),
      routes: routesOf(backend),
      streams: { "/sessions/:id/notifications": notificationStream(backend) },
    };
  },
});
