import { execFile } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { quoted } from "agentd/plugin";
import { makeFolder, removeFolder } from "../scratch.js";
import { App } from "./app.js";
import { answer } from "./commands.js";

/** Set it, and run the tests in an iTerm2 tab with no other pane, to use the real `it2` from PATH. */
export const IS_REAL = Boolean(process.env.AGENTD_TEST_ITERM2);

async function startStandIn() {
  const folder = makeFolder();
  const [socket, binary] = [join(folder, "app.sock"), join(folder, "it2")];
  const app = new App(folder);
  const server = createServer({ allowHalfOpen: true }, (client) => {
    let request = "";
    client.setEncoding("utf8").on("data", (text) => {
      request += text;
    });
    client.on("end", () => client.end(JSON.stringify(answer(app, JSON.parse(request)))));
  });
  await once(server.listen(socket), "listening");
  const program = [process.execPath, join(import.meta.dirname, "it2.mjs"), socket];
  writeFileSync(binary, `#!/bin/sh\nexec ${program.map(quoted).join(" ")} "$@"\n`, { mode: 0o755 });
  return {
    binary,
    leader: app.focused.id,
    /** The tests' own calls skip the program, which costs more than all the rest. */
    async it2(...args: string[]) {
      const { status, text } = answer(app, args);
      if (status !== 0) throw new Error(text);
      return text ?? "";
    },
    turnApiOff: () => void server.close(),
    close() {
      server.close();
      for (const pane of app.panes) pane.hangUp();
      removeFolder(folder);
    },
  };
}

function realOne() {
  return {
    binary: "it2",
    leader: process.env.ITERM_SESSION_ID.replace(/.*:/, ""),
    it2: async (...args: string[]) => (await promisify(execFile)("it2", args)).stdout,
    close: () => undefined,
  };
}

interface Listed {
  id: string;
  name: string;
  rows: number;
  cols: number;
  tab_id: string;
}

/** iTerm2, or its stand-in, with one pane: the leader's. */
export async function openIterm2() {
  const iterm2 = IS_REAL ? realOne() : await startStandIn();
  return {
    ...iterm2,
    /** What a program in the leader's pane has. */
    env: { TERM_PROGRAM: "iTerm.app", ITERM_SESSION_ID: `w0t0p0:${iterm2.leader}` },
    /** The panes of the leader's tab, from left to right and top to bottom. */
    async panes() {
      const all: Listed[] = JSON.parse(await iterm2.it2("session", "list", "--json"));
      return all.filter(({ tab_id }) => tab_id === all.find(({ id }) => id === iterm2.leader).tab_id);
    },
  };
}
