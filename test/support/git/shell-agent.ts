import type { Agent, Plugin } from "agentd/plugin";

const PROGRAM = `
const emit = (event) => console.log(JSON.stringify({ event }));
emit({ type: "activity", activity: "idle" });
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { stdout, stderr } = require("node:child_process").spawnSync("sh", ["-c", JSON.parse(line)]);
  emit({ type: "text", text: stdout + "" + stderr });
  emit({ type: "turn_end", interrupted: false });
});`;

const runner: Agent = {
  command: [process.execPath, "-e", PROGRAM],
  install: "It needs only Node.js.",
  structured: {
    asksPermission: true,
    drive: (context) => ({
      send: ({ text }) => context.write(JSON.stringify(text)),
      read({ event }) {
        if (event) context.report(event);
        return Boolean(event);
      },
      interrupt: async () => {},
      save: () => ({ version: 1 }),
    }),
  },
};

/** An agent that runs each message as a script, as a coding agent's shell tool would, and replies with the output. */
export default { name: "runners", apiVersion: 1, setup: () => ({ agents: { runner } }) } satisfies Plugin;
