import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openTmux } from "../plugins/tmux/user-tmux.js";
import { CLI, newUser } from "../support/cli.js";
import { has } from "../support/programs.js";

const TEAM = ["ada", "ben", "cyd", "dov"];
/** Each look starts a tmux client. */
const SELDOM = { interval: 200, timeout: 60_000 };

const CONFIG = `export default {
  plugins: {
    tmux: {},
    pty: {},
    "in-process": { options: { agents: {
      shouter: ({ serve }) => serve(({ text }) => text.toUpperCase()),
    } } },
  },
};`;

const LEADER = `set -e
agentd() { '${process.execPath}' '${CLI}' "$@"; }
for name in ${TEAM.join(" ")}; do
  agentd run -d --agent shouter --name $name --prompt "hello, $name" >/dev/null
done
agentd wait dov --activity idle
for name in ada dov; do agentd message $name "report, $name" --wait; done >answers
echo "all have answered"
read name
agentd kill $name
read never`;

test.runIf(has("tmux"))("a leader in tmux starts four teammates beside it, and messages them", async () => {
  const user = newUser({ "agentd.config.mjs": CONFIG, "leader.sh": LEADER });
  // The daemon is started outside tmux: it is the caller's place that counts.
  await user.serve();
  const tmux = await openTmux(user.env);
  const shows = (pane: string, text: string) =>
    expect.poll(() => tmux.run("capture-pane", "-p", "-t", pane), SELDOM).toContain(text);
  const hasSizes = (sizes: string) => expect.poll(tmux.sizes, SELDOM).toBe(sizes);
  const run = `cd '${user.home}'; '${process.execPath}' '${CLI}' run --backend auto --name lead -- sh leader.sh`;
  await tmux.run("send-keys", "-t", "%0", run, "Enter");
  await shows("%0", "all have answered");
  expect(readFileSync(join(user.home, "answers"), "utf8")).toBe("REPORT, ADA\nREPORT, DOV\n");

  await hasSizes("60x49 139x12 139x11 139x12 139x11");
  const [leader, ...teammates] = await tmux.panes();
  expect(leader).toMatchObject({ id: "%0", left: 0, active: true });
  for (const [at, name] of TEAM.entries()) {
    await shows(teammates[at].id, `HELLO, ${name.toUpperCase()}`);
    await expect.poll(() => tmux.show("#{pane_title}", teammates[at].id)).toContain(name);
  }
  const { sessions, messages } = user.client();
  const lead = await sessions.get("lead");
  expect(lead.backend).toBe("tmux");
  expect(await messages.list("ada")).toMatchObject([
    { text: "hello, ada", from_session: lead.id },
    { text: "report, ada", from_session: lead.id },
  ]);

  await tmux.run("send-keys", "-t", "%0", "ben", "Enter");
  await hasSizes("60x49 139x16 139x15 139x16");
  await tmux.run("kill-pane", "-t", teammates[0].id);
  await hasSizes("60x49 139x24 139x24");
  expect(await sessions.get("ada")).toMatchObject({ state: "running" });

  await user.ok(["stop", "--all"]);
  await hasSizes("200x50");
});
