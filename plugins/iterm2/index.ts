import { definePlugin, unavailableBy } from "agentd/plugin";
import { It2 } from "./it2.js";
import { optionsSchema } from "./options.js";
import { Iterm2Panes } from "./panes.js";

const capabilities = {
  terminal_streaming: true,
  interactive: true,
  health_check: true,
  persistence: true,
  exit_status: true,
  pipes: true,
} as const;

export default definePlugin({
  name: "iterm2",
  apiVersion: 1,
  options: optionsSchema,
  capabilities,
  setup(context) {
    const base = context.backend(context.options.base, capabilities);
    const it2 = new It2(context.options.binary);
    return {
      // The programs run in the base's ptys, so a pane is only a viewer, and closing it ends nothing.
      backend: {
        local: base.local,
        answersQueries: base.answersQueries,
        sessionOptions: base.sessionOptions,
        start: base.start.bind(base),
        recover: base.recover.bind(base),
        list: base.list?.bind(base),
        async probe() {
          const ptys = (await base.probe?.()) ?? { available: true };
          try {
            if (ptys.available) await it2.panes();
            return ptys;
          } catch (error) {
            return {
              ...unavailableBy(error, "agentd needs the it2 from PyPI, 0.2 or later."),
              keepsSessions: true,
            };
          }
        },
      },
      panes: new Iterm2Panes(context, it2),
    };
  },
});
