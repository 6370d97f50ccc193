import { existsSync } from "node:fs";
import { join } from "node:path";
import { definePlugin } from "agentd/plugin";
import { Broker } from "./broker.js";
import { Leases } from "./leases.js";
import { optionsSchema } from "./options.js";
import { installShims } from "./shims/install.js";
import { layoutOf } from "./shims/layout.js";
import { serve } from "./socket.js";
import { stepOf } from "./step.js";

/** Gives sessions Git access through a lease, in place of a token. */
export default definePlugin({
  name: "git-broker",
  apiVersion: 1,
  options: optionsSchema,
  async setup(context) {
    const { options, stateDir, configDir, sessions, log } = context;
    const leases = new Leases(join(stateDir, "leases"), sessions, log);
    const broker = new Broker(options.hosts, configDir, leases, sessions);
    let stop: (() => void) | undefined;
    let opening: Promise<void> | undefined;
    context.onClose(() => stop?.());

    /** Also mends what a cleaner of temporary files has removed. */
    async function listen(): Promise<void> {
      const path = context.socketPath("broker");
      const layout = layoutOf(stateDir);
      if (stop && existsSync(path) && existsSync(layout.helper)) return;
      stop?.();
      stop = undefined;
      installShims(layout, path);
      stop = await serve(path, broker, log);
    }

    function open(): Promise<void> {
      opening ??= listen().finally(() => {
        opening = undefined;
      });
      return opening;
    }

    if (options.hosts.length > 0) {
      sessions.subscribe(({ type, session_id: id }) => {
        if (id && (type === "session.exited" || type === "session.deleted")) leases.revoke(id);
      });
      // To throw here would leave the plugin out, and sessions would start with the user's credentials.
      await open().catch((error: unknown) => log.error({ err: error }, "the Git broker cannot listen"));
    }
    return { prepare: stepOf(context, leases, open) };
  },
});
