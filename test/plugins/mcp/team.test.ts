import { once } from "node:events";
import type { InProcessAgent } from "agentd/in-process";
import { definePlugin } from "agentd/plugin";
import { afterAll, beforeAll, expect, test } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { connectModel, type Model, overHttp, suggested } from "./model.js";

const helper: InProcessAgent = ({ serve, args }) =>
  serve(async ({ text, signal }) => {
    if (text === "hang") await once(signal, "abort");
    if (text === "list") return Array.from({ length: 3000 }, (_, at) => `line ${at + 1}`).join("\n");
    return [...args, text].join(" ");
  });

const stuck = definePlugin({
  name: "stuck",
  apiVersion: 1,
  setup: () => ({
    agents: {
      stuck: {
        command: ["cat"],
        terminal: {
          drive({ report }) {
            report({ type: "activity", activity: "needs_input", reason: "it asks to log in" });
            return { send: () => undefined, answer: () => undefined };
          },
        },
      },
    },
  }),
});

const daemon = sharedDaemon({
  backend: "pty",
  plugins: { pty: {}, mcp: {}, stuck: { use: stuck }, "in-process": { options: { agents: { helper } } } },
});
let model: Model;
beforeAll(async () => {
  model = await connectModel(overHttp(daemon));
});
afterAll(() => model.client.close());

test("a leader finds an agent, starts it with a prompt, and follows up", async () => {
  expect(await model.call("list_agents")).toMatch(/^- helper; .*modes: terminal$/m);
  expect(await model.refused("start_teammate", { agent: "helper", worktree: "fix" })).toContain(
    'named "worktree"',
  );
  const started = await model.call("start_teammate", {
    agent: "helper",
    prompt: "one",
    args: ["got"],
    name: "h",
    cwd: "",
  });
  expect(await model.follow(started, "get_message")).toMatch(/is done\.\n\nAnswer:\ngot one$/);
  expect(await model.call("wait", { session: "h", activity: ["idle"] })).toContain("Done waiting");
  expect(await model.call("list_sessions")).toContain("agent helper (terminal mode) is idle");

  const long = await model.call("send_message", { session: "h", text: "list" });
  expect(long).toMatch(/line 1\n.*left out.*line 3000$/s);
  expect(await model.follow(long, "get_message", { from_line: 1500, to_line: 1500 })).toMatch(
    /:\nline 1500$/,
  );
});

test("a turn is interrupted, and a queued message withdrawn", async () => {
  const session = "busy";
  await model.call("start_teammate", { agent: "helper", name: session });
  expect(await model.refused("get_message", { session })).toContain("has had no message");
  const hanging = await model.call("send_message", { session, text: "hang", wait_ms: 0 });
  await expect.poll(() => model.call("get_message", { session, wait_ms: 0 })).toContain("is being worked on");
  const queued = await model.call("send_message", { session, text: "later", wait_ms: 0 });
  expect(queued).toContain("is queued");

  expect(await model.call("interrupt_teammate", suggested(queued, "get_message"))).toContain(
    "was interrupted",
  );
  await model.call("interrupt_teammate", { session });
  expect(await model.follow(hanging, "get_message")).toContain("was interrupted");
});

test("a leader is told when a teammate needs a person", async () => {
  await model.call("start_teammate", { agent: "stuck", name: "s" });
  await model.call("wait", { session: "s", started: true });
  const report = await model.call("send_message", { session: "s", text: "hello", wait_ms: 0 });
  expect(report).toMatch(/is queued.*needs a person\.\nReason: it asks to log in\n.*Tell the user/s);
  expect(await model.follow(report, "wait", { wait_ms: 0 })).toContain("Timed out");
});
