import { type Agent, definePlugin } from "agentd/plugin";
import { InProcessBackend } from "./backend.js";
import { optionsSchema } from "./options.js";

export default definePlugin({
  name: "in-process",
  apiVersion: 1,
  options: optionsSchema,
  capabilities: { terminal_streaming: true, exit_status: true },
  setup(context) {
    const backend = new InProcessBackend(context);
    const adapters = Object.entries(context.options.agents).map(([name, source]): [string, Agent] => [
      name,
      {
        command: [name],
        description: `${typeof source === "string" ? source : "A function"}, run in the daemon`,
        backend: context.name,
        terminal: { drive: (session) => backend.drive(session) },
      },
    ]);
    return { backend, agents: Object.fromEntries(adapters) };
  },
});
