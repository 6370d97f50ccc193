import { definePlugin, z } from "agentd/plugin";

/** A backend that greets its command, and ends. */
export default definePlugin({
  name: "greeter",
  apiVersion: 1,
  options: z.strictObject({ greeting: z.string() }),
  capabilities: { terminal_streaming: true, exit_status: true },
  setup: ({ options }) => ({
    backend: {
      async start({ command }, sink) {
        sink.output(Buffer.from(`${options.greeting}, ${command.join(" ")}\r\n`));
        sink.exited({ code: 0, signal: null });
        return { stop: async () => undefined };
      },
    },
  }),
});
