import { definePlugin, StateFiles } from "agentd/plugin";
import { SshBackend } from "./backend.js";
import { Hosts } from "./hosts/hosts.js";
import { entrySchema } from "./ledger.js";
import { optionsSchema, withPathsFrom } from "./options.js";
import { routesOf } from "./routes.js";

export default definePlugin({
  name: "ssh",
  apiVersion: 1,
  options: optionsSchema,
  capabilities: {
    terminal_streaming: true,
    interactive: true,
    health_check: true,
    persistence: true,
    exit_status: true,
  },
  setup({ options, configDir, stateDir, log, onClose }) {
    const hosts = new Hosts(withPathsFrom(configDir, options));
    onClose(() => hosts.close());
    const backend = new SshBackend(hosts, new StateFiles(stateDir, entrySchema, log), log);
    backend.sweep().catch((err: unknown) => log.warn({ err }, "the ledger of sessions could not be read"));
    return { backend, routes: routesOf(hosts) };
  },
});
